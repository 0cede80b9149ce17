# Undoing what has completed, and cancelling transactions.
processes:
  - &trip
    process: trip
    variables: { log: [], booking: null }
    nodes: &trip_nodes
      start: { type: start, next: hotel }
      hotel: &hotel { type: service_task, job: hotel, output: { booking: reference }, compensation: free_room, next: flight }
      flight: { type: service_task, job: flight, output: { booking: reference }, compensation: free_seat, next: decide }
      free_room: { type: service_task, job: free_room, input: { reference: booking } }
      free_seat: { type: service_task, job: free_seat, retries: 0, input: { reference: booking } }
      decide: { type: user_task, next: undo }
      undo: { type: throw, compensate: "*", next: again }
      again: { type: throw, compensate: "*", next: done }
      done: { type: end }
      on_error:
        type: subprocess
        nodes:
          failed: { type: start, error: "*", next: undo_all }
          undo_all: { type: end, compensate: "*" }
  - process: order
    variables: { log: [] }
    nodes:
      start: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [a, b, c] }
      a: { type: user_task, compensation: undo_a, next: join }
      b: { type: user_task, compensation: undo_b, next: join }
      c: { type: user_task, compensation: undo_c, next: join }
      undo_a: { type: script_task, script: log.push("a") }
      undo_b: { type: script_task, script: log.push("b") }
      undo_c: { type: script_task, script: log.push("c") }
      join: { type: parallel_gateway, next: only_a }
      only_a: { type: throw, compensate: a, next: look }
      look: { type: user_task, next: rest }
      rest: { type: end, compensate: "*" }
  - process: items
    variables: { log: [] }
    nodes:
      start: { type: start, next: pack }
      pack:
        type: user_task
        each: { in: '["x", "y", "z"]', as: item }
        compensation: unpack
        boundary: { late: { after: 1h, next: undo } }
        next: done
      unpack: { type: script_task, script: log.push(item) }
      undo: { type: end, compensate: pack }
      done: { type: end }
  - process: passes
    variables: { log: [], n: 0 }
    nodes:
      start: { type: start, next: count }
      count: { type: script_task, script: n += 1, repeat: { max: 3 }, compensation: note, next: undo }
      note: { type: script_task, script: log.push(n) }
      undo: { type: end, compensate: "*" }
  - process: nested
    variables: { log: [] }
    nodes:
      start: { type: start, next: plain }
      plain:
        type: subprocess
        each: { in: "[1, 2]", as: item, sequential: true }
        next: replaced
        nodes:
          plain_start: { type: start, next: a }
          a: { type: task, compensation: undo_a, next: b }
          b: { type: task, compensation: undo_b, next: plain_end }
          undo_a: { type: script_task, script: log.push("a" + item) }
          undo_b: { type: script_task, script: log.push("b" + item) }
          plain_end: { type: end }
      replaced:
        type: subprocess
        compensation: instead
        next: own
        nodes:
          replaced_start: { type: start, next: c }
          c: { type: task, compensation: undo_c, next: replaced_end }
          undo_c: { type: script_task, script: log.push("c") }
          replaced_end: { type: end }
      instead: { type: script_task, script: log.push("instead") }
      own:
        type: subprocess
        variables: { seat: null }
        next: child
        nodes:
          own_start: { type: start, next: d }
          d: { type: script_task, script: seat = "12A", compensation: undo_d, next: own_end }
          undo_d: { type: script_task, script: log.push("d") }
          own_end: { type: end }
          undo_own:
            type: subprocess
            nodes:
              undoing: { type: start, compensate: true, next: tell }
              tell: { type: script_task, script: log.push(seat), next: inside }
              inside: { type: end, compensate: "*" }
      child: { type: call, process: child, compensation: undo_child, next: undo }
      undo_child: { type: script_task, script: log.push("child") }
      undo: { type: end, compensate: "*" }
  - process: child
    variables: { log: [] }
    nodes:
      start: { type: start, next: done }
      done: { type: end }
  - process: unfinished
    variables: { log: [] }
    nodes:
      start: { type: start, next: work }
      work:
        type: subprocess
        boundary: { late: { after: 1h, next: undo } }
        next: done
        nodes:
          begin: { type: start, next: a }
          a: { type: task, compensation: undo_a, next: wait }
          undo_a: { type: script_task, script: log.push("a") }
          wait: { type: user_task, next: over }
          over: { type: end }
      undo: { type: end, compensate: "*" }
      done: { type: end }
  - process: resumed
    nodes:
      start: { type: start, next: work }
      work:
        type: subprocess
        next: undo
        nodes:
          begin: { type: start, next: a }
          a: { type: task, compensation: undo_a, next: b }
          b: { type: task, compensation: undo_b, next: over }
          undo_a: { type: user_task }
          undo_b: { type: user_task }
          over: { type: end }
      undo: { type: end, compensate: "*" }
      on_stop:
        type: subprocess
        nodes:
          stopped: { type: start, message: stop, next: rest }
          rest: { type: end, compensate: "*" }
  - process: two_throws
    nodes:
      start: { type: start, next: a }
      a: { type: task, compensation: undo_a, next: b }
      b: { type: task, compensation: undo_b, next: fork }
      undo_a: { type: user_task }
      undo_b: { type: user_task }
      fork: { type: parallel_gateway, next: [one, other] }
      one: { type: end, compensate: "*" }
      other: { type: end, compensate: "*" }
  - process: worker_writes
    variables: { balance: 10 }
    nodes:
      start: { type: start, next: charge }
      charge: { type: task, compensation: refund, next: spend }
      spend: { type: script_task, script: balance = 3, next: undo }
      refund: { type: service_task, job: refund, input: { was: balance } }
      undo: { type: end, compensate: "*" }
  - process: booking
    variables: { ok: null }
    nodes:
      start: { type: start, next: book }
      book:
        type: subprocess
        transaction: true
        boundary: { cancelled: { cancel: true, next: given_up } }
        next: booked
        nodes:
          begin: { type: start, next: room }
          room: { type: task, compensation: free_room, next: fork }
          fork: { type: parallel_gateway, next: [seat, confirm] }
          seat: { type: user_task, compensation: free_seat, next: seated }
          free_room: { type: user_task }
          free_seat: { type: user_task }
          confirm: { type: user_task, form: { fields: { ok: { type: boolean } } }, next: choice }
          choice: { type: exclusive_gateway, next: [{ to: confirmed, when: ok }, abort] }
          abort: { type: end, cancel: true }
          seated: { type: end }
          confirmed: { type: end }
          on_question:
            type: subprocess
            nodes:
              asked: { type: start, signal: question, next: answered }
              answered: { type: end }
      booked: { type: end }
      given_up: { type: end }

scenarios:
  - name: handlers run one at a time, last first, with the values of that time, and only once
    steps:
      - start: trip
      - &hotel_booked { finish_job: hotel, with: { reference: H-1 } }
      - &flight_booked { finish_job: flight, with: { reference: F-1 } }
      - complete: decide
      - expect: { tokens: [undo, free_seat] }
      - &seat_freed { finish_job: free_seat, input: { reference: F-1 } }
      - expect: { tokens: [undo, free_room] }
      - &room_freed { finish_job: free_room, input: { reference: H-1 } }
      - expect: { outcome: done, ran: { free_seat: 1, free_room: 1 }, variables: { booking: F-1 } }

  - name: an error event subprocess undoes what completed around it, and not what failed
    steps:
      - start: trip
      - *hotel_booked
      - { fail_job: flight, error: FULL }
      - expect: { tokens: [undo_all, free_room] }
      - *room_freed
      - expect: { status: completed, ran: { free_seat: 0 } }

  - name: a failing handler halts the chain, even where its error could be caught, until a retry
    steps:
      - start: trip
      - *hotel_booked
      - *flight_booked
      - complete: decide
      - fail_job: free_seat
      - expect: { tokens: [undo, free_seat], incidents: [free_seat] }
      - retry: free_seat
      - { fail_job: free_seat, error: TOO_LATE }
      - expect: { tokens: [undo, free_seat], incidents: [free_seat] }
      - retry: free_seat
      - *seat_freed
      - *room_freed
      - expect: { outcome: done }

  - name: cancelling an instance undoes nothing
    steps:
      - start: trip
      - *hotel_booked
      - cancel: true
      - expect: { status: cancelled, ran: { free_room: 0 } }

  - name: one activity is undone by name, and the rest in reverse order of completion
    steps:
      - start: order
      - complete: c
      - complete: a
      - complete: b
      - expect: { variables: { log: [a] } }
      - complete: look
      - expect: { status: completed, variables: { log: [a, b, c] } }

  - name: the finished items of an interrupted each are undone
    steps:
      - start: items
      - complete: pack
      - complete: pack
      - advance: 1h
      - expect: { outcome: undo, variables: { log: [y, x] } }

  - name: each pass is undone with its own values
    steps:
      - start: passes
      - expect: { variables: { log: [3, 2, 1], n: 3 } }

  - name: a subprocess is undone by its handler, by its event subprocess or else from the inside
    steps:
      - start: nested
      - expect: { status: completed, variables: { log: [child, 12A, d, instead, b2, a2, b1, a1] } }

  - name: a subprocess that was interrupted is not undone
    steps:
      - start: unfinished
      - advance: 1h
      - expect: { outcome: undo, variables: { log: [] } }

  - name: after an interruption a later throw undoes what had not been begun
    steps:
      - start: resumed
      - expect: { tokens: [undo, undo_b] }
      - message: stop
      - expect: { tokens: [rest, undo_a] }
      - complete: undo_a
      - expect: { status: completed }

  - name: two throws share one order, and both wait for its end
    steps:
      - start: two_throws
      - expect: { tokens: [one, other, undo_b] }
      - complete: undo_b
      - expect: { tokens: [one, other, undo_a] }
      - complete: undo_a
      - expect: { status: completed, ran: { undo_a: 1, undo_b: 1 } }

  - name: what a handler's worker brings goes to the current variable
    steps:
      - start: worker_writes
      - { finish_job: refund, input: { was: 10 }, with: { balance: 13 } }
      - expect: { variables: { balance: 13 } }

  - name: a cancel end interrupts, undoes and leaves by the boundary
    steps:
      - start: booking
      - { complete: confirm, with: { ok: false } }
      - expect: { tokens: [abort, free_room] }
      - signal: question
      - complete: free_room
      - expect: { outcome: given_up, ran: { free_seat: 0, asked: 0, book: 0 } }

  - name: a transaction that is not cancelled completes
    steps:
      - start: booking
      - { complete: confirm, with: { ok: true } }
      - complete: seat
      - expect: { outcome: booked, ran: { free_room: 0 } }

  - name: records follow a renamed activity, and get the new handler
    steps:
      - start: trip
      - *hotel_booked
      - deploy:
          <<: *trip
          nodes:
            start: { type: start, next: inn }
            inn: { <<: *hotel, compensation: leave_inn }
            leave_inn: { type: service_task, job: leave_inn, input: { reference: booking } }
            flight: { type: service_task, job: flight, output: { booking: reference }, next: undo }
            undo: { type: end, compensate: inn }
      - { migrate: trip, refused: conflict }
      - { migrate: trip, map: { hotel: inn } }
      - *flight_booked
      - { finish_job: leave_inn, input: { reference: H-1 } }
      - expect: { outcome: undo }

  - name: only force gives up a record
    steps:
      - start: trip
      - *hotel_booked
      - deploy:
          <<: *trip
          nodes:
            start: { type: start, next: hotel }
            hotel: { type: task, next: flight }
            flight: { type: service_task, job: flight, output: {}, next: done }
            done: { type: end }
      - { migrate: trip, refused: conflict }
      - { migrate: trip, force: true }
      - *flight_booked
      - expect: { outcome: done }

  - name: a chain that is under way survives a migration
    steps:
      - start: trip
      - *hotel_booked
      - *flight_booked
      - complete: decide
      - deploy: { <<: *trip, description: The same again. }
      - migrate: trip
      - *seat_freed
      - *room_freed
      - expect: { outcome: done }

  - name: a move keeps the records, and cannot lead to a handler
    steps:
      - start: trip
      - *hotel_booked
      - { move: free_room, refused: invalid_input }
      - move: undo
      - *room_freed
      - expect: { outcome: done }
