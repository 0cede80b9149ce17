# Escalations go to the nearest catcher, and need none.
processes:
  - process: thrower
    variables: { code: null }
    nodes:
      start: { type: start, next: choice }
      choice:
        type: exclusive_gateway
        next: [{ to: late, when: code == "LATE" }, { to: stop, when: code == "STOP" }, odd]
      late: { type: throw, escalation: LATE, next: go_on }
      stop: { type: throw, escalation: STOP, next: go_on }
      odd: { type: throw, escalation: ODD, next: go_on }
      go_on: { type: user_task, next: done }
      done: { type: end }
  - process: caller
    variables: { code: null, caught: null }
    nodes:
      start: { type: start, next: outer }
      outer:
        type: subprocess
        boundary:
          any: { escalation: "*", interrupt: false, output: { caught: escalation.code }, next: noted }
          stopped: { escalation: STOP, next: clean_up }
          too_far: { escalation: LATE, next: clean_up }
        next: done
        nodes:
          begin: { type: start, next: child }
          child:
            type: call
            process: thrower
            input: { code: code }
            boundary: { near: { escalation: LATE, interrupt: false, next: remind } }
            next: over
          remind: { type: user_task, next: reminded }
          reminded: { type: end }
          over: { type: end }
      clean_up: { type: user_task, next: done }
      noted: { type: end }
      done: { type: end }
  - process: passed_on
    nodes:
      start: { type: start, next: work }
      work:
        type: subprocess
        boundary: { outside: { escalation: LATE, next: boss } }
        next: done
        nodes:
          begin: { type: start, next: late }
          late: { type: throw, escalation: LATE, next: go_on }
          go_on: { type: user_task, next: over }
          over: { type: end }
          on_late:
            type: subprocess
            nodes:
              inside: { type: start, escalation: LATE, interrupt: false, next: lead }
              lead: { type: user_task, next: higher }
              higher: { type: end, escalation: LATE }
      boss: { type: user_task, next: done }
      done: { type: end }
  - process: taken_over
    nodes:
      start: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [work, stop] }
      work: { type: user_task, next: done }
      stop: { type: end, escalation: STOP }
      done: { type: end }
      on_stop:
        type: subprocess
        nodes:
          stopped: { type: start, escalation: "*", next: clean_up }
          clean_up: { type: user_task, next: again }
          again: { type: end, escalation: STOP }

scenarios:
  - name: an escalation that nothing catches stops nothing
    steps:
      - start: thrower
      - expect: { tokens: [go_on], incidents: [] }

  - name: the nearest catcher takes it, and the thrower goes on
    steps:
      - { start: caller, with: { code: LATE } }
      - expect: { tokens: [go_on, remind], ran: { too_far: 0, any: 0 } }

  - name: the exact code comes before any, and interrupts through the call
    steps:
      - { start: caller, with: { code: STOP } }
      - expect: { tokens: [clean_up], ran: { any: 0 } }

  - name: a catcher of any code reads it
    steps:
      - { start: caller, with: { code: ODD } }
      - expect: { tokens: [go_on], variables: { caught: ODD } }

  - name: an event subprocess comes before the boundary, and what it escalates goes further out
    steps:
      - start: passed_on
      - expect: { tokens: [go_on, lead] }
      - complete: lead
      - expect: { tokens: [boss], ran: { inside: 1 } }

  - name: an interrupting event subprocess takes its scope over once
    steps:
      - start: taken_over
      - expect: { tokens: [clean_up] }
      - complete: clean_up
      - expect: { status: completed, ran: { stopped: 1 } }
