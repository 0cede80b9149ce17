processes:
  - process: mapped
    variables: { net: 100, gross: 0, tax: untouched }
    nodes:
      start: { type: start, next: price }
      price: { type: service_task, job: price, input: { base: net }, output: { gross: base + tax }, next: done }
      done: { type: end }

  - process: plain
    roles: { owner: {} }
    variables: { total: 0 }
    nodes:
      start: { type: start, next: fetch }
      fetch: { type: service_task, job: fetch, next: done }
      done: { type: end }

  - process: hurried
    nodes:
      start: { type: start, next: fetch }
      fetch: { type: service_task, job: fetch, retries: 0, boundary: { late: { after: 1h, next: by_hand } }, next: done }
      by_hand: { type: user_task, next: done }
      done: { type: end }

scenarios:
  - name: with output, results stay local and only the mapping is written
    steps:
      - start: mapped
      - { finish_job: price, with: { tax: 20.50, extra: 1 } }
      - expect: { status: completed, variables: { gross: 120.50, tax: untouched } }

  - name: a mapping that fails is retried without asking the worker again
    steps:
      - start: mapped
      - { finish_job: price, with: { tax: [] } }
      - expect: { incidents: [price] }
      - { retry: price, with: { tax: 7 } }
      - expect: { status: completed, variables: { gross: 107, tax: untouched } }

  - name: without output, results go to variables of the same names
    steps:
      - start: plain
      - { finish_job: fetch, with: { total: 5 } }
      - expect: { status: completed, variables: { total: 5 } }

  - name: a worker cannot fill a role
    steps:
      - start: plain
      - { finish_job: fetch, with: { total: 5, owner: anna } }
      - expect: { incidents: [fetch], variables: { total: 0, owner: null } }
      - retry: fetch
      - expect: { status: completed, variables: { total: 5, owner: null } }

  - name: there are three more attempts, ten seconds apart, and a retry starts them over
    steps:
      - start: plain
      - fail_job: fetch
      - advance: 9s
      - { fail_job: fetch, refused: not_found }
      - advance: 1s
      - fail_job: fetch
      - advance: 10s
      - fail_job: fetch
      - advance: 10s
      - expect: { incidents: [] }
      - fail_job: fetch
      - expect: { incidents: [fetch] }
      - retry: fetch
      - fail_job: fetch
      - expect: { tokens: [fetch], incidents: [] }

  - name: an uncaught error is an incident at once, and its retry makes a new job
    steps:
      - start: plain
      - { fail_job: fetch, error: GONE }
      - advance: 1m
      - { finish_job: fetch, refused: not_found }
      - expect: { incidents: [fetch] }
      - retry: fetch
      - finish_job: fetch
      - expect: { status: completed }

  - name: a boundary timer clears a task's incident along with the task
    steps:
      - start: hurried
      - fail_job: fetch
      - expect: { incidents: [fetch] }
      - advance: 1h
      - expect: { tokens: [by_hand], incidents: [] }

  - name: cancelling takes jobs and timers away
    steps:
      - start: hurried
      - cancel: true
      - { finish_job: fetch, refused: not_found }
      - advance: 2h
      - expect: { status: cancelled, tokens: [], ran: { late: 0 } }
