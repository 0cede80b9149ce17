processes:
  - process: pay
    variables: { code: null, why: unset }
    nodes:
      start: { type: start, next: charge }
      charge:
        type: service_task
        job: charge
        retries: 1
        on_failure: GAVE_UP
        boundary:
          failed: { error: "*", output: { code: error.code, why: error.message }, next: unpaid }
        next: paid
      unpaid: { type: end }
      paid: { type: end }

  - process: uncaught
    nodes:
      start: { type: start, next: charge }
      charge: { type: service_task, job: charge, retries: 0, on_failure: GAVE_UP, next: paid }
      paid: { type: end }

  - process: outer
    variables: { why: null }
    nodes:
      start: { type: start, next: inner }
      inner: { type: call, process: uncaught, next: done }
      on_error:
        type: subprocess
        nodes:
          caught: { type: start, error: GAVE_UP, output: { why: error.message }, next: handled }
          handled: { type: end }
      done: { type: end }

  - process: own_error
    variables: { error: mine, seen: null }
    nodes:
      start: { type: start, next: fail }
      fail: { type: script_task, script: raise("NO");, boundary: { caught: { error: "NO", output: { seen: error }, next: done } }, next: done }
      done: { type: end }

scenarios:
  - name: on_failure throws when the retries run out, with the last message
    steps:
      - start: pay
      - { fail_job: charge, message: first }
      - expect: { tokens: [charge] }
      - advance: 10s
      - { fail_job: charge, message: second }
      - expect: { outcome: unpaid, variables: { code: GAVE_UP, why: second } }

  - name: a worker's own error has its code, and a null message if it gave none
    steps:
      - start: pay
      - { fail_job: charge, error: DECLINED }
      - expect: { outcome: unpaid, variables: { code: DECLINED, why: null } }

  - name: if nothing catches it there is an incident, which can be retried
    steps:
      - start: uncaught
      - fail_job: charge
      - retry: charge
      - finish_job: charge
      - expect: { outcome: paid }

  - name: the message reaches an event subprocess of the caller
    steps:
      - start: outer
      - { fail_job: charge, message: bank is down }
      - expect: { status: completed, variables: { why: bank is down } }

  - name: a file's own variable named error wins
    steps:
      - start: own_error
      - expect: { variables: { seen: mine } }

  - name: a renewed lease still finishes its job
    steps:
      - start: pay
      - { extend_job: charge, lease: 1h }
      - advance: 30m
      - finish_job: charge
      - expect: { outcome: paid }
