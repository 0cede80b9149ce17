# What a retry can put right.
processes:
  - process: results
    variables: { total: 0, paid: 0 }
    nodes:
      start: { type: start, next: price }
      price: { type: service_task, job: price, output: { total: amount }, next: weigh }
      weigh: { type: service_task, job: weigh, each: { in: 0..2, collect: { into: weights, value: grams } }, next: wait }
      wait: { type: catch, message: paid, output: { paid: amount }, next: done }
      done: { type: end }

  - process: share
    variables: { people: 0, rate: 2, bonus: 0, share: 0 }
    nodes:
      start: { type: start, next: divide }
      divide:
        type: script_task
        input: { rate: rate * 10, parts: people * rate, extra: bonus }
        script: share = rate * 6 / parts + extra
        next: done
      done: { type: end }

  - process: post
    variables: { address: nowhere, sent_to: null }
    nodes:
      start: { type: start, next: send }
      send: { type: service_task, job: send, retries: 0, input: { to: address }, output: { sent_to: to }, next: done }
      done: { type: end }

  - process: follow
    variables: { address: nowhere, sent: null }
    nodes:
      start: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [send, ask] }
      ask: { type: user_task, form: { fields: { address: { type: text } } }, next: done }
      send:
        type: service_task
        job: send
        retries: 0
        input: { to: address, at: now(), label: 'address + " " + now()' }
        output: { sent: "[to, at, label]" }
        next: done
      done: { type: end }

  - process: doubles
    nodes:
      start: { type: start, next: send }
      send:
        type: service_task
        job: send
        retries: 0
        each: { in: "[3]", as: n, collect: { into: sent, value: n } }
        input: { n: n * 2 }
        next: done
      done: { type: end }

scenarios:
  - name: a retry gives the results that did not come, and they stay local
    steps:
      - start: results
      - finish_job: price
      - { retry: price, with: { amuont: 7 }, refused: invalid_input, fields: [amuont] }
      - { retry: price, with: { amount: 7 } }
      - { finish_job: weigh, with: { grams: 1 } }
      - finish_job: weigh
      - { retry: weigh, with: { grams: 2 } }
      - message: paid
      - expect: { incidents: [wait] }
      - { retry: wait, with: { amount: 5 } }
      - expect: { status: completed, variables: { total: 7, weights: [1, 2], paid: 5 } }

  - name: an input follows the variable that a retry corrects, and sees no other input
    steps:
      - start: share
      - { retry: divide, with: { people: 3 } }
      - expect: { status: completed, variables: { share: 20 } }

  - name: an input that the retry gives is kept
    steps:
      - start: share
      - { retry: divide, with: { people: 3, parts: 12 } }
      - expect: { status: completed, variables: { share: 10 } }

  - name: a correction that breaks the input is an incident again
    steps:
      - start: share
      - { retry: divide, with: { people: null, bonus: 1 } }
      - expect: { incidents: [divide] }
      - { retry: divide, with: { people: 1 } }
      - expect: { status: completed, variables: { share: 61 } }

  - name: the worker gets the corrected address
    steps:
      - start: post
      - fail_job: send
      - { retry: send, with: { address: Omsk } }
      - finish_job: send
      - expect: { variables: { sent_to: Omsk } }

  - name: an input follows a variable that another branch has changed, and the others stay
    steps:
      - start: follow
      - { complete: ask, with: { address: Omsk } }
      - advance: 1h
      - fail_job: send
      - advance: 1h
      - retry: send
      - fail_job: send
      - advance: 1h
      - retry: send
      - finish_job: send
      - expect: { variables: { sent: [Omsk, 2026-01-05T09:00:00Z, Omsk 2026-01-05T11:00:00Z] } }

  - name: an input whose variables are as they were keeps its time
    steps:
      - start: follow
      - advance: 1h
      - fail_job: send
      - retry: send
      - finish_job: send
      - expect: { variables: { sent: [nowhere, 2026-01-05T09:00:00Z, nowhere 2026-01-05T09:00:00Z] } }

  - name: an input that an earlier retry gave is kept
    steps:
      - start: post
      - fail_job: send
      - { retry: send, with: { to: Tomsk } }
      - fail_job: send
      - retry: send
      - finish_job: send
      - expect: { variables: { sent_to: Tomsk } }

  - name: unless a later retry gives the variable that it reads
    steps:
      - start: post
      - fail_job: send
      - { retry: send, with: { to: Tomsk } }
      - fail_job: send
      - { retry: send, with: { address: Omsk } }
      - finish_job: send
      - expect: { variables: { sent_to: Omsk } }

  - name: an input that hides its item is not applied twice
    steps:
      - start: doubles
      - fail_job: send
      - retry: send
      - finish_job: send
      - expect: { variables: { sent: [6] } }
