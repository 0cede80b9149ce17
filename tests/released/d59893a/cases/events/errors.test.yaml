processes:
  - process: child
    variables: { code: "" }
    nodes:
      enter: { type: start, next: split }
      split: { type: parallel_gateway, next: [idle, act] }
      idle: { type: user_task, next: leave }
      act: { type: user_task, next: how }
      how: { type: exclusive_gateway, next: [{ to: fail, when: code == "END" }, throw_up] }
      fail: { type: end, error: END }
      throw_up: { type: script_task, script: raise(code), next: leave }
      leave: { type: end }

  - process: middle
    variables: { code: "" }
    nodes:
      middle_start: { type: start, next: inner_call }
      inner_call:
        type: call
        process: child
        input: { code: code }
        boundary: { near: { error: NEAR, next: near_task } }
        next: middle_end
      near_task: { type: user_task, next: middle_end }
      middle_end: { type: end }

  - process: parent
    variables: { code: "", result: untouched }
    nodes:
      start: { type: start, next: outer_call }
      outer_call:
        type: call
        process: middle
        input: { code: code }
        output: { result: code }
        boundary:
          any: { error: "*", next: any_task }
          exact: { error: END, next: exact_task }
          far: { error: NEAR, next: exact_task }
        next: done
      any_task: { type: user_task, next: done }
      exact_task: { type: user_task, next: done }
      done: { type: end }

  - process: raiser
    variables: { code: KNOWN, count: 0 }
    nodes:
      start: { type: start, next: risky }
      risky:
        type: script_task
        script: |
          count += 1;
          if code == "BUG" { count /= 0; }
          if code != "" { raise(code); }
        boundary: { known: { error: KNOWN, next: handle } }
        next: done
      handle: { type: user_task, next: done }
      done: { type: end }

  - process: catch_all
    variables: { zero: 0 }
    nodes:
      start: { type: start, next: divide }
      divide: { type: script_task, script: zero = 1 / zero, boundary: { any: { error: "*", next: done } }, next: done }
      done: { type: end }

  - process: batch
    variables: { results: [] }
    nodes:
      start: { type: start, next: work }
      work:
        type: service_task
        job: work
        each: { in: "[1, 2, 3]", as: item, collect: { into: results, value: answer } }
        boundary: { bad: { error: BAD, next: handle } }
        next: done
      handle: { type: user_task, next: done }
      done: { type: end }

scenarios:
  - name: an error end passes through two calls, and its exact code wins over any
    steps:
      - { start: parent, with: { code: END } }
      - complete: act
      - expect: { tokens: [exact_task], variables: { result: untouched }, ran: { outer_call: 0 } }
      - { complete: idle, refused: not_found }

  - name: another code goes to the catch-all
    steps:
      - { start: parent, with: { code: OTHER } }
      - complete: act
      - expect: { tokens: [any_task], incidents: [] }

  - name: the nearest catcher wins
    steps:
      - { start: parent, with: { code: NEAR } }
      - complete: act
      - expect: { tokens: [near_task] }

  - name: an uncaught error stops only its own token
    steps:
      - { start: middle, with: { code: END } }
      - complete: act
      - expect: { status: running, tokens: [idle, fail], incidents: [fail] }

  - name: raise discards the script's writes
    steps:
      - start: raiser
      - expect: { tokens: [handle], variables: { count: 0 }, ran: { risky: 0 } }

  - name: an uncaught raise can be retried
    steps:
      - { start: raiser, with: { code: OTHER } }
      - expect: { incidents: [risky], variables: { count: 0 } }
      - { retry: risky, with: { code: "" } }
      - expect: { status: completed, variables: { count: 1 } }

  - name: a retried script can raise an error that is caught
    steps:
      - { start: raiser, with: { code: BUG } }
      - { retry: risky, with: { code: KNOWN } }
      - expect: { tokens: [handle], incidents: [] }

  - name: a failing script is an incident, which no catch-all takes
    steps:
      - start: catch_all
      - expect: { incidents: [divide] }

  - name: an error in one item cancels the others and keeps the results so far
    steps:
      - start: batch
      - { finish_job: work, with: { answer: 10 } }
      - { fail_job: work, error: BAD }
      - expect: { tokens: [handle], variables: { results: [10, null, null] } }
      - { finish_job: work, refused: not_found }
