directory:
  groups: { staff: [anna, boris, vera] }
  users:
    anna: { manager: boris }
    gleb: { manager: vera }

processes:
  - process: trip
    variables: { employee: anna, note: null }
    roles:
      manager: { user: user(employee).manager }
      clerk: { group: staff, except: [employee] }
    nodes:
      start: { type: start, next: approve }
      approve: { type: user_task, role: manager, next: book }
      book: { type: user_task, role: clerk, next: done }
      done: { type: end }

  - process: invoice
    variables: { number: 1, limit: 5, parts: 1 }
    nodes:
      start: { type: start, next: check }
      check:
        type: user_task
        input: { number: 0 }
        form: { fields: { limit: { type: integer, max: "${limit}" } } }
        output: {}
        boundary: { void: { message: void, key: "${number}", next: done } }
        next: send
      send: { type: service_task, job: send, retries: 1, backoff: 1s, input: { share: limit / parts }, next: done }
      done: { type: end }

  - process: fragile
    variables: { parts: 0 }
    nodes:
      start: { type: start, next: divide }
      divide: { type: script_task, script: parts = 1 / parts;, next: done }
      done: { type: end }

scenarios:
  - name: A role follows its `user`, and only with a refresh
    steps:
      - start: trip
      - { set: { employee: gleb }, refresh: true, reason: Filed for the wrong person }
      - { complete: approve, as: boris, refused: forbidden }
      - set: { manager: anna }
      - { complete: approve, as: anna, refused: forbidden }
      - { set: { note: moved }, refresh: true }
      - { complete: approve, as: anna }

  - name: Assigning and claiming stand until the role or `except` changes
    steps:
      - start: trip
      - { assign: approve, to: vera }
      - { set: { note: urgent }, refresh: true }
      - { complete: approve, as: boris, refused: forbidden }
      - { set: { manager: boris }, refresh: true }
      - { complete: approve, as: boris }
      - { claim: book, as: vera }
      - { set: { note: late }, refresh: true }
      - { complete: book, as: boris, refused: forbidden }
      - { set: { employee: vera }, refresh: true }
      - { complete: book, as: boris }

  - name: A task that would have nobody refuses the values
    steps:
      - start: trip
      - { set: { employee: boris }, refresh: true, refused: invalid_input }
      - expect: { variables: { employee: anna, manager: boris } }

  - name: A message that waits for the new key is delivered
    steps:
      - start: invoice
      - { message: void, key: "2", ttl: 1h }
      - { set: { number: 2 }, refresh: true }
      - expect: { status: completed }

  - name: The old key reaches nobody, and a task's own field follows the outer variable
    steps:
      - start: invoice
      - { set: { number: 2, limit: 8 }, refresh: true }
      - { message: void, key: "1" }
      - { complete: check, with: { limit: 8 } }
      - { set: { parts: 0 }, refresh: true, refused: invalid_input }
      - { set: { parts: 2 }, refresh: true }
      - { finish_job: send, input: { share: 4 } }

  - name: A job that is taken is left alone
    steps:
      - start: invoice
      - { complete: check, with: { limit: 5 } }
      - { extend_job: send, lease: 1h }
      - { set: { parts: 0 }, refresh: true }
      - { finish_job: send, input: { share: 5 } }

  - name: Incidents are retried together
    steps:
      - start: fragile
      - set: { parts: 1 }
      - { retry_all: true, process: trip }
      - expect: { incidents: [divide] }
      - { retry_all: true, node: divide, reason: Mended }
      - expect: { status: completed }
