processes: [expenses.yaml, expense_limits.yaml]

directory:
  groups: { directors: [dina, oleg], accounts: [egor] }
  users:
    anna: { name: Anna, manager: boris }
    boris: { name: Boris, manager: dina }

scenarios:
  - name: each line needs an amount and a receipt
    steps:
      - start: expenses
        as: anna
        with:
          lines:
            - { day: 2026-01-02, purpose: Train, amount: 0 }
            - { day: 2026-01-03, purpose: Hotel, amount: 120 }
        files: { "lines[0].receipt": { name: train.pdf } }
        refused: invalid_input
        fields: ["lines[0].amount", "lines[1].receipt"]

  - name: up to 1000 the manager's approval is enough
    steps:
      - &claim_1000
        start: expenses
        as: anna
        with:
          lines:
            - { day: 2026-01-02, purpose: Train, amount: 99.50 }
            - { day: 2026-01-03, purpose: Hotel, amount: 900.50 }
        files: { "lines[0].receipt": { name: train.pdf }, "lines[1].receipt": { name: hotel.jpg } }
      - &boris_approves { complete: manager_approves, as: boris, with: { approved: true } }
      - &booked { finish_job: booking, input: { payee: anna, total: 1000 }, with: { reference: B-1 } }
      - &paid { finish_job: payment, with: { reference: T-1 } }
      - expect: { outcome: paid, title: "Anna, 1000.00" }

  - name: over 1000 a director other than the manager approves too
    steps:
      - &large_claim
        start: expenses
        as: boris
        with: { lines: [{ day: 2026-01-02, purpose: Flight, amount: 1000.01 }] }
        files: { "lines[0].receipt": { name: flight.pdf } }
      - &dina_approves { complete: manager_approves, as: dina, with: { approved: true } }
      - expect: { tasks: { dina: [], oleg: [director_approves] } }
      - { complete: director_approves, as: oleg, with: { approved: false, comment: Take the train. } }
      - expect: { outcome: refused, ran: { book: 0 } }
      - *large_claim
      - *dina_approves
      - { complete: director_approves, as: oleg, with: { approved: true } }
      - expect: { tokens: [book] }

  - name: a refusal needs a reason
    steps:
      - *claim_1000
      - { complete: manager_approves, as: boris, with: { approved: false }, refused: invalid_input, fields: [comment] }
      - { complete: manager_approves, as: boris, with: { approved: false, comment: That was a holiday. } }
      - expect: { outcome: refused }

  - name: a deputy approves while the manager is away
    steps:
      - *claim_1000
      - { away: boris, from: 2026-01-05, to: 2026-01-09, deputy: vera }
      - { complete: manager_approves, as: vera, with: { approved: true } }
      - expect: { tokens: [book], variables: { manager: boris } }

  - name: the booking is undone when the bank declines
    steps:
      - *claim_1000
      - *boris_approves
      - *booked
      - { fail_job: payment, error: DECLINED, message: The account is closed. }
      - &undone { finish_job: reversal, input: { reference: B-1 } }
      - expect: { variables: { problem: The account is closed. } }
      - { complete: look_into_payment, as: egor, with: { try_again: false } }
      - expect: { outcome: not_paid }

  - name: it is also undone when the bank cannot be reached, and can be booked again
    steps:
      - *claim_1000
      - *boris_approves
      - *booked
      - &no_answer { fail_job: payment, message: no answer }
      - advance: 1h
      - *no_answer
      - advance: 1h
      - *no_answer
      - *undone
      - { complete: look_into_payment, as: egor, with: { try_again: true } }
      - *booked
      - *paid
      - expect: { outcome: paid, ran: { book: 2, undo_booking: 1 } }

  - name: each failed payment undoes only its own booking
    steps:
      - *claim_1000
      - *boris_approves
      - *booked
      - &declined { fail_job: payment, error: DECLINED }
      - expect: { tokens: [take_back, undo_booking] }
      - *undone
      - { complete: look_into_payment, as: egor, with: { try_again: true } }
      - { finish_job: booking, with: { reference: B-2 } }
      - *declined
      - { finish_job: reversal, input: { reference: B-2 } }
      - expect: { tokens: [look_into_payment], ran: { undo_booking: 2 } }
