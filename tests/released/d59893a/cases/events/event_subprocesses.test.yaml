processes:
  - process: desk
    variables: { notes: [] }
    nodes:
      start: { type: start, next: work }
      work: { type: user_task, next: done }
      done: { type: end }
      on_note:
        type: subprocess
        variables: { text: "" }
        nodes:
          noted: { type: start, message: note, interrupt: false, next: read }
          read: { type: user_task, next: file }
          file: { type: script_task, script: notes.push(text), next: filed }
          filed: { type: terminate }
      on_ping:
        type: subprocess
        nodes:
          pinged: { type: start, signal: ping, interrupt: false, next: ponged }
          ponged: { type: end }
      on_hour:
        type: subprocess
        nodes:
          hour: { type: start, every: 1h, times: 3, interrupt: false, next: chimed }
          chimed: { type: end }
      on_deadline:
        type: subprocess
        nodes:
          deadline: { type: start, after: 1d, next: wind_up }
          wind_up: { type: user_task, next: wound_up }
          wound_up: { type: end }
      on_withdrawal:
        type: subprocess
        nodes:
          withdrawn: { type: start, message: withdraw, next: confirm }
          confirm: { type: user_task, next: confirmed }
          confirmed: { type: end }

  - process: guarded
    nodes:
      start: { type: start, next: box }
      box:
        type: subprocess
        nodes:
          enter: { type: start, next: work }
          work: { type: service_task, job: work, next: leave }
          leave: { type: end }
          on_first:
            type: subprocess
            nodes:
              first: { type: start, error: FIRST, next: mend }
              mend: { type: service_task, job: mend, next: mended }
              mended: { type: end }
          on_second:
            type: subprocess
            nodes:
              second: { type: start, error: SECOND, next: sibling }
              sibling: { type: user_task, next: sibling_done }
              sibling_done: { type: end }
          on_stop:
            type: subprocess
            nodes:
              stop: { type: start, signal: stop, next: stopped }
              stopped: { type: end }
        boundary: { escaped: { error: "*", next: outside } }
        next: after
      outside: { type: user_task, next: done }
      after: { type: user_task, next: done }
      done: { type: end }

  - process: per_item
    nodes:
      start: { type: start, next: box }
      box:
        type: subprocess
        each: { in: '["a", "b"]', as: item }
        nodes:
          enter: { type: start, next: work }
          work: { type: user_task, next: leave }
          leave: { type: end }
          on_drop:
            type: subprocess
            nodes:
              drop: { type: start, message: drop, key: "${item}", next: dropped }
              dropped: { type: end }
        next: done
      done: { type: end }

scenarios:
  - name: armed triggers do not keep a scope alive
    steps:
      - start: desk
      - complete: work
      - advance: 2d
      - expect: { status: completed, ran: { chimed: 0, deadline: 0 } }

  - name: each message gets a run with its own variables, and the scope waits for them
    steps:
      - start: desk
      - { message: note, with: { text: one } }
      - { message: note, with: { text: two } }
      - complete: work
      - expect: { status: running, tokens: [read, read] }
      - complete: read
      - complete: read
      - expect: { status: completed, variables: { notes: [one, two] } }

  - name: messages that came early each get a run
    steps:
      - { message: note, with: { text: one } }
      - { message: note, with: { text: two } }
      - start: desk
      - expect: { tokens: [work, read, read] }

  - name: signals and timers that do not interrupt fire again and again
    steps:
      - start: desk
      - signal: ping
      - signal: ping
      - advance: 10h
      - expect: { tokens: [work], ran: { ponged: 2, chimed: 3 } }

  - name: an interrupting timer removes other runs and disarms the other triggers
    steps:
      - start: desk
      - { message: note, with: { text: one } }
      - advance: 1d
      - signal: ping
      - message: withdraw
      - expect: { tokens: [wind_up], ran: { ponged: 0 } }
      - complete: wind_up
      - expect: { status: completed, ran: { done: 0 } }

  - name: an interrupting message fires once
    steps:
      - start: desk
      - message: withdraw
      - message: withdraw
      - advance: 2d
      - expect: { tokens: [confirm], ran: { withdrawn: 1, chimed: 0 } }

  - name: an error is handled inside before the boundary, and the subprocess completes normally
    steps:
      - start: guarded
      - { fail_job: work, error: FIRST }
      - expect: { tokens: [mend] }
      - finish_job: mend
      - expect: { tokens: [after] }

  - name: an error from a handler passes its siblings by
    steps:
      - start: guarded
      - { fail_job: work, error: FIRST }
      - { fail_job: mend, error: SECOND }
      - expect: { tokens: [outside] }

  - name: a handler does not catch its own error
    steps:
      - start: guarded
      - { fail_job: work, error: FIRST }
      - { fail_job: mend, error: FIRST }
      - expect: { tokens: [outside] }

  - name: an interrupting signal takes the scope's job away
    steps:
      - start: guarded
      - signal: stop
      - { finish_job: work, refused: not_found }
      - expect: { tokens: [after] }

  - name: a trigger is gone with its scope
    steps:
      - start: guarded
      - finish_job: work
      - signal: stop
      - expect: { tokens: [after], ran: { stopped: 0 } }

  - name: each item has triggers of its own
    steps:
      - start: per_item
      - { message: drop, key: b }
      - expect: { tokens: [work], ran: { dropped: 1 } }
      - complete: work
      - expect: { status: completed, ran: { box: 2 } }
