processes:
  - process: count
    variables: { limit: 0, passes: [] }
    nodes:
      start: { type: start, next: note }
      note: { type: script_task, script: passes.push(pass), repeat: { while: pass < limit, max: 4, index: pass }, next: done }
      done: { type: end }

  - process: careful_count
    variables: { limit: 0, passes: [] }
    nodes:
      start: { type: start, next: note }
      note:
        type: script_task
        script: passes.push(pass)
        repeat: { while: pass < limit, max: 4, index: pass, test_first: true }
        next: done
      done: { type: end }

  - process: redraft
    variables: { good: false }
    nodes:
      start: { type: start, next: draft }
      draft:
        type: user_task
        form: { fields: { verdict: { type: boolean } } }
        output: { good: verdict }
        repeat: { while: "!good" }
        boundary: { late: { after: 1h, next: gave_up } }
        next: done
      gave_up: { type: end }
      done: { type: end }

  - process: fresh
    variables: { seen: [] }
    nodes:
      start: { type: start, next: box }
      box:
        type: subprocess
        variables: { own: 0 }
        repeat: { while: seen.len() < 3 }
        nodes:
          enter: { type: start, next: add }
          add: { type: script_task, script: own += 1; seen.push(own), next: leave }
          leave: { type: terminate }
        next: done
      done: { type: end }

scenarios:
  - name: the first pass runs untested
    steps:
      - start: count
      - expect: { status: completed, variables: { passes: [0] }, ran: { note: 1 } }

  - name: with test_first there may be no pass at all
    steps:
      - start: careful_count
      - expect: { status: completed, variables: { passes: [] }, ran: { note: 0 } }

  - name: the condition sees the index of the pass to come
    steps:
      - { start: count, with: { limit: 3 } }
      - expect: { variables: { passes: [0, 1, 2] }, ran: { note: 3 } }
      - { start: careful_count, with: { limit: 3 } }
      - expect: { variables: { passes: [0, 1, 2] }, ran: { note: 3 } }

  - name: max completes the node normally
    steps:
      - { start: count, with: { limit: 100 } }
      - expect: { status: completed, variables: { passes: [0, 1, 2, 3] } }
      - { start: careful_count, with: { limit: 100 } }
      - expect: { status: completed, variables: { passes: [0, 1, 2, 3] } }

  - name: retrying a failed condition does not run the pass again
    steps:
      - { start: count, with: { limit: many } }
      - expect: { incidents: [note], variables: { passes: [0] } }
      - { retry: note, with: { limit: 2 } }
      - expect: { status: completed, variables: { passes: [0, 1] }, ran: { note: 2 } }

  - name: output is written after each pass, for the condition to read
    steps:
      - start: redraft
      - { complete: draft, with: { verdict: false } }
      - expect: { tokens: [draft] }
      - { complete: draft, with: { verdict: true } }
      - expect: { status: completed, ran: { draft: 2, done: 1 } }

  - name: a boundary timer covers all the passes
    steps:
      - start: redraft
      - advance: 40m
      - { complete: draft, with: { verdict: false } }
      - advance: 20m
      - expect: { status: completed, ran: { draft: 1, gave_up: 1, done: 0 } }

  - name: a subprocess starts afresh on each pass, and terminate ends only the pass
    steps:
      - start: fresh
      - expect: { status: completed, variables: { seen: [1, 1, 1] }, ran: { box: 3 } }
