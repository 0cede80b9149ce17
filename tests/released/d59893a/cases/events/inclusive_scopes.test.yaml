# Inclusive joins in loops, in subprocesses and after boundary events.
processes:
  - process: rounds
    variables: { both: true, again: false }
    nodes:
      start: { type: start, next: split }
      split: { type: inclusive_gateway, next: [a, { to: b, when: both }] }
      a: { type: user_task, next: join }
      b: { type: user_task, next: join }
      join: { type: inclusive_gateway, next: review }
      review: { type: user_task, form: { fields: { again: { type: boolean }, both: { type: boolean } } }, next: more }
      more: { type: exclusive_gateway, next: [{ to: split, when: again }, done] }
      done: { type: end }

  - process: loop_head
    variables: { count: 0 }
    nodes:
      start: { type: start, next: join }
      join: { type: inclusive_gateway, next: add }
      add: { type: script_task, script: count += 1, next: more }
      more: { type: exclusive_gateway, next: [{ to: join, when: count < 3 }, done] }
      done: { type: end }

  - process: items
    nodes:
      start: { type: start, next: box }
      box:
        type: subprocess
        each: { in: "[true, false]", as: both }
        nodes:
          enter: { type: start, next: split }
          split: { type: inclusive_gateway, next: [a, { to: b, when: both }] }
          a: { type: task, next: join }
          b: { type: user_task, next: join }
          join: { type: inclusive_gateway, next: after }
          after: { type: user_task, next: leave }
          leave: { type: end }
        next: done
      done: { type: end }

  - process: around
    nodes:
      start: { type: start, next: split }
      split: { type: parallel_gateway, next: [a, box] }
      a: { type: task, next: join }
      box:
        type: subprocess
        nodes:
          enter: { type: start, next: inner }
          inner: { type: user_task, next: leave }
          leave: { type: terminate }
        boundary: { late: { after: 1h, next: join } }
        next: elsewhere
      elsewhere: { type: user_task, next: done }
      join: { type: inclusive_gateway, next: after }
      after: { type: user_task, next: done }
      done: { type: end }

  - process: neither
    variables: { wanted: false }
    nodes:
      start: { type: start, next: split }
      split: { type: inclusive_gateway, next: [{ to: a, when: wanted }, { to: done, when: wanted }] }
      a: { type: user_task, next: done }
      done: { type: end }

scenarios:
  - name: each round of a loop waits for its own branches
    steps:
      - start: rounds
      - complete: a
      - expect: { tokens: [b, join] }
      - complete: b
      - { complete: review, with: { again: true, both: false } }
      - complete: a
      - { complete: review, with: { again: true, both: true } }
      - complete: b
      - expect: { tokens: [a, join] }
      - complete: a
      - { complete: review, with: { again: false, both: false } }
      - expect: { status: completed, ran: { join: 3 } }

  - name: a join at the head of a loop does not wait for itself
    steps:
      - start: loop_head
      - expect: { status: completed, variables: { count: 3 } }

  - name: a join looks only at the tokens of its own item
    steps:
      - start: items
      - expect: { tokens: [b, join, after] }
      - complete: b
      - expect: { tokens: [after, after] }

  - name: a join waits for a subprocess whose boundary event leads to it
    steps:
      - start: around
      - expect: { tokens: [inner, join] }
      - advance: 1h
      - expect: { tokens: [after], ran: { join: 1 } }

  - name: and goes on when that subprocess leaves another way
    steps:
      - start: around
      - complete: inner
      - expect: { tokens: [elsewhere, after] }

  - name: a split with no flow to take is an incident
    steps:
      - start: neither
      - expect: { incidents: [split] }
      - { retry: split, with: { wanted: true } }
      - expect: { tokens: [a], ran: { done: 1 } }
