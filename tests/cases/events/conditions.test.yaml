# Conditional events fire when a write makes them true.
processes:
  - process: writers
    variables: { n: 0 }
    nodes:
      start: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [enough, by_form, by_worker, by_message, before_script, by_mapping] }
      enough: { type: catch, condition: n > 5, next: done }
      by_form: { type: user_task, form: { fields: { n: { type: integer } } }, next: hold }
      by_worker: { type: service_task, job: count, next: hold }
      by_message: { type: catch, message: count, next: hold }
      before_script: { type: user_task, next: by_script }
      by_script: { type: script_task, script: n = 6, next: hold }
      by_mapping: { type: user_task, output: { n: 6 }, next: hold }
      hold: { type: end }
      done: { type: terminate }
  - &watch
    process: watch
    variables: { n: 0, stop: false }
    nodes:
      start: { type: start, next: work }
      work:
        type: user_task
        boundary:
          high: { condition: n > 5, interrupt: false, next: warned }
          stopped: { condition: stop, next: given_up }
        next: done
      warned: { type: end }
      given_up: { type: end }
      done: { type: end }
  - process: on_entry
    variables: { stop: true, ran: false }
    nodes:
      start: { type: start, next: work }
      work: { type: script_task, script: ran = true, boundary: { stopped: { condition: stop, next: given_up } }, next: done }
      given_up: { type: end }
      done: { type: end }
  - process: in_passing
    variables: { n: 0 }
    nodes:
      start: { type: start, next: up }
      up: { type: script_task, script: n = 9, next: down }
      down: { type: script_task, script: n = 0, next: work }
      work: { type: user_task, next: done }
      done: { type: end }
      on_high:
        type: subprocess
        nodes:
          high: { type: start, condition: n > 5, interrupt: false, next: seen }
          seen: { type: end }
      on_negative:
        type: subprocess
        nodes:
          negative: { type: start, condition: n < 0, next: mend }
          mend: { type: user_task, next: mended }
          mended: { type: end }
  - process: race
    variables: { paid: false }
    nodes:
      start: { type: start, next: first }
      first: { type: event_gateway, next: [is_paid, late] }
      is_paid: { type: catch, condition: paid, next: shipped }
      late: { type: catch, after: 1h, next: dropped }
      shipped: { type: end }
      dropped: { type: end }
  - process: items
    nodes:
      start: { type: start, next: each }
      each:
        type: subprocess
        each: { in: "[1, 2]" }
        variables: { ready: false }
        next: done
        nodes:
          begin: { type: start, next: [wait, prepare] }
          wait: { type: catch, condition: ready, next: over }
          prepare: { type: user_task, output: { ready: "true" }, next: prepared }
          prepared: { type: end }
          over: { type: end }
      done: { type: end }
  - process: failing
    variables: { parts: 0 }
    nodes:
      start: { type: start, next: wait }
      wait: { type: catch, condition: 12 / parts < 5, next: done }
      done: { type: end }

scenarios:
  - name: a form's write counts
    steps:
      - start: writers
      - { complete: by_form, with: { n: 6 } }
      - &fired { expect: { outcome: done } }
  - name: a worker's write counts
    steps: [{ start: writers }, { finish_job: count, with: { n: 6 } }, *fired]
  - name: a message's write counts
    steps: [{ start: writers }, { message: count, with: { n: 6 } }, *fired]
  - name: a script's write counts
    steps: [{ start: writers }, { complete: before_script }, *fired]
  - name: a mapping's write counts
    steps: [{ start: writers }, { complete: by_mapping }, *fired]
  - name: the operator's write counts
    steps: [{ start: writers }, { set: { n: 5 } }, { expect: { status: running } }, { set: { n: 6 } }, *fired]
  - name: a catch passes at once if it is true
    steps: [{ start: writers, with: { n: 6 } }, *fired]

  - name: it fires again only after it has been false
    steps:
      - start: watch
      - set: { n: 6 }
      - set: { n: 7 }
      - expect: { tokens: [work], ran: { high: 1 } }
      - set: { n: 0 }
      - set: { n: 8 }
      - expect: { ran: { high: 2 } }
      - set: { stop: true }
      - expect: { outcome: given_up }

  - name: a boundary event that is true on entry comes before the work
    steps:
      - start: on_entry
      - expect: { outcome: given_up, variables: { ran: false } }

  - name: an event subprocess sees a value that lasts for one step, and can interrupt
    steps:
      - start: in_passing
      - expect: { tokens: [work], ran: { high: 1 } }
      - set: { n: -1 }
      - set: { n: 9 }
      - expect: { tokens: [mend], ran: { high: 1 } }

  - name: a condition wins at an event gateway
    steps: [{ start: race }, { set: { paid: true } }, { expect: { outcome: shipped } }]
  - name: a condition loses at an event gateway
    steps: [{ start: race }, { advance: 1h }, { expect: { outcome: dropped } }]

  - name: each item watches its own variable
    steps:
      - start: items
      - complete: prepare
      - expect: { tokens: [wait, prepare], ran: { wait: 1 } }

  - name: a condition that fails is an incident until a test succeeds
    steps:
      - start: failing
      - expect: { incidents: [wait] }
      - set: { parts: 1 }
      - expect: { incidents: [], tokens: [wait] }
      - set: { parts: 0 }
      - { retry: wait, with: { parts: 4 } }
      - *fired

  - name: a migration does not fire a condition again, and it stays armed
    steps:
      - { start: watch, with: { n: 6 } }
      - deploy: { <<: *watch, description: The same again. }
      - migrate: watch
      - expect: { ran: { high: 1 } }
      - set: { stop: true }
      - expect: { outcome: given_up }

  - name: a migration tests a changed condition at once
    steps:
      - { start: watch, with: { n: 3 } }
      - deploy:
          <<: *watch
          nodes:
            start: { type: start, next: work }
            work: { type: user_task, boundary: { stopped: { condition: n > 2, next: given_up } }, next: done }
            given_up: { type: end }
            done: { type: end }
      - migrate: watch
      - expect: { outcome: given_up }
