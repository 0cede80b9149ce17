# A stuck join is an incident, unless a trigger could still free it.
processes:
  - process: beside
    nodes:
      <<: &stuck
        start: { type: start, next: choose }
        choose: { type: exclusive_gateway, next: [{ to: left, when: "true" }, right] }
        left: { type: task, next: join }
        right: { type: task, next: join }
        join: { type: parallel_gateway, next: end }
        end: { type: end }
      aside:
        type: subprocess
        nodes:
          noted: { type: start, message: note, interrupt: false, next: over }
          # It ends only its own run.
          over: { type: terminate }

  - process: withdrawable
    nodes:
      <<: *stuck
      withdraw:
        type: subprocess
        nodes: { asked: { type: start, message: withdraw, next: over }, over: { type: end } }

  - process: failing
    nodes:
      <<: *stuck
      aside:
        type: subprocess
        nodes:
          noted: { type: start, message: give_up, interrupt: false, next: over }
          over: { type: end, error: GIVEN_UP }
      handler:
        type: subprocess
        nodes: { caught: { type: start, error: GIVEN_UP, next: handled }, handled: { type: end } }

  - process: reminded
    nodes:
      begin: { type: start, next: part }
      part:
        type: subprocess
        nodes: *stuck
        boundary: { nudge: { every: 1d, interrupt: false, next: remind } }
        next: done
      remind: { type: user_task, next: reminded }
      reminded: { type: end }
      done: { type: terminate }

  - process: timed
    nodes:
      begin: { type: start, next: part }
      part: { type: subprocess, nodes: *stuck, boundary: { late: { after: 1d, next: done } }, next: done }
      done: { type: end }

  - process: terminable
    variables: { stop: false }
    nodes:
      begin: { type: start, next: part }
      part:
        type: subprocess
        nodes: *stuck
        boundary: { look: { every: 1d, interrupt: false, next: decide } }
        next: done
      decide: { type: exclusive_gateway, next: [{ to: stopped, when: stop }, done] }
      stopped: { type: terminate }
      done: { type: end }

  - process: fed
    nodes:
      begin: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [part, meet] }
      part:
        type: subprocess
        nodes: *stuck
        boundary: { hint: { message: hint, interrupt: false, next: meet } }
        next: done
      meet: { type: parallel_gateway, next: done }
      done: { type: end }

  - process: half_fed
    nodes:
      begin: { type: start, next: part }
      part:
        type: subprocess
        nodes: *stuck
        boundary: { hint: { message: hint, interrupt: false, next: meet } }
        next: meet
      meet: { type: parallel_gateway, next: done }
      done: { type: terminate }

scenarios:
  - name: a non-interrupting event subprocess does not hide it, and does not raise it again
    steps:
      - start: beside
      - expect: { incidents: [join] }
      - message: note
      - expect: { incidents: [join], ran: { over: 1 } }
      - retry: join
      - expect: { incidents: [join] }

  - name: an interrupting event subprocess is a way out
    steps:
      - start: withdrawable
      - expect: { tokens: [join], incidents: [] }
      - message: withdraw
      - expect: { status: completed }

  - name: so is a non-interrupting one that can throw an error which is caught
    steps:
      - start: failing
      - expect: { tokens: [join], incidents: [] }
      - message: give_up
      - expect: { status: completed }

  - name: a reminder on the subprocess around it does not hide it
    steps:
      - start: reminded
      - expect: { incidents: [join] }

  - name: a deadline on that subprocess is a way out
    steps:
      - start: timed
      - expect: { tokens: [join], incidents: [] }
      - advance: 1d
      - expect: { status: completed }

  - name: a path to a terminate is a way out
    steps:
      - start: terminable
      - advance: 1d
      - expect: { tokens: [join], incidents: [] }
      - { start: terminable, with: { stop: true } }
      - advance: 1d
      - expect: { status: completed }

  - name: a join that a boundary event can fill is not stuck
    steps:
      - start: fed
      - expect: { tokens: [join, meet], incidents: [] }
      - message: hint
      - expect: { ran: { meet: 1 } }
      - expect: { incidents: [join] }

  - name: a path does not lead past a join that it cannot fill
    steps:
      - start: half_fed
      - expect: { incidents: [join] }
