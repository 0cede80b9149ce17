processes: [purchase.yaml]

directory:
  groups:
    approvers: [anna, boris, vera, gleb]
    directors: [anna, dina]
    accounts: [anna, egor]

scenarios:
  - name: the requester names three different approvers, and is not one of them
    steps:
      - &refused
        start: purchase
        as: anna
        with: &request { item: a lathe, supplier: Ural Tools, amount: 4200.50, approvers: [anna, boris, vera] }
        refused: invalid_input
        fields: [approvers]
      - { <<: *refused, with: { <<: *request, approvers: [boris, vera] } }
      - { <<: *refused, with: { <<: *request, approvers: [boris, vera, vera] } }
      - { <<: *refused, with: { <<: *request, approvers: [boris, vera, egor] } }
      - &anna_asks { start: purchase, as: anna, with: { <<: *request, approvers: [boris, vera, gleb] } }
      - expect: { tasks: { anna: [], boris: [vote], vera: [vote], gleb: [vote] } }
      - { complete: vote, as: anna, with: { agree: true }, refused: forbidden }

  - name: two votes in favour end the vote, and the supplier is paid
    steps:
      - *anna_asks
      - &boris_agrees { complete: vote, as: boris, with: { agree: true } }
      - { <<: *boris_agrees, refused: forbidden }
      - &gleb_agrees { complete: vote, as: gleb, with: { agree: true } }
      - expect: { tokens: [pay], tasks: { vera: [] }, variables: { votes: [true, null, true] } }
      - &bank_pays { finish_job: payment, input: { payee: Ural Tools, total: 4200.50 }, with: { reference: R-17 } }
      - { complete: read_receipt, as: anna }
      - expect: { outcome: bought, variables: { receipt: R-17 } }

  - name: two votes against end it too
    steps:
      - *anna_asks
      - &vera_objects { complete: vote, as: vera, with: { agree: false } }
      - { complete: vote, as: gleb, with: { agree: false } }
      - expect: { tasks: { anna: [read_refusal], boris: [] } }
      - { complete: read_refusal, as: anna }
      - expect: { outcome: refused, ran: { pay: 0 } }

  - name: whoever a vote is handed to, two different people other than the requester must agree
    steps:
      - *anna_asks
      - { assign: vote, of: boris, to: anna, refused: forbidden }
      - { delegate: vote, as: boris, to: anna, refused: forbidden }
      - { delegate: vote, as: boris, to: vera, refused: forbidden }
      - { delegate: vote, as: boris, to: dina }
      - { complete: vote, as: dina, with: { agree: true } }
      - { assign: vote, of: vera, to: dina, refused: forbidden }
      - { assign: vote, of: vera, to: boris, refused: forbidden }
      - expect: { tokens: [vote, vote] }

  - name: the third vote settles a tie
    steps:
      - *anna_asks
      - *boris_agrees
      - *vera_objects
      - expect: { tokens: [vote] }
      - *gleb_agrees
      - expect: { tokens: [pay] }

  - name: reminders go out daily while the vote stays open
    steps:
      - *anna_asks
      - *boris_agrees
      - advance: 1d
      - expect: { tokens: [vote, vote, remind], variables: { voted: [boris] } }
      - { finish_job: email, input: { to: [vera, gleb], subject: Please vote on a lathe } }
      - advance: 1d
      - finish_job: email
      - *gleb_agrees
      - advance: 7d
      - expect: { tokens: [pay], ran: { reminded: 2, escalate: 0 } }

  - name: after three days a director decides, but not one who asked
    steps:
      - *anna_asks
      - *vera_objects
      - advance: 3d
      - expect: { tasks: { dina: [escalate], anna: [], boris: [] }, variables: { votes: [null, false, null] } }
      - { complete: escalate, as: dina, with: { approved: true } }
      - *bank_pays
      - { complete: read_receipt, as: anna }
      - expect: { status: completed, ran: { bought: 1 } }
      - { finish_job: email, refused: not_found }

  - name: the director reads who has not voted, and a new director can step in
    steps:
      - *anna_asks
      - *vera_objects
      - advance: 3d
      - expect:
          summary: { text: "anna asks for a lathe from Ural Tools, at 4200.50. Votes cast so far, 1 of 3." }
          texts:
            escalate:
              description: anna asks for a lathe from Ural Tools, at 4200.50. There is still no vote from boris, gleb.
      - directory: { groups: { directors: [fedor] } }
      - expect: { tasks: { fedor: [escalate], dina: [] } }

  - name: a director may refuse
    steps:
      - *anna_asks
      - advance: 3d
      - { complete: escalate, as: dina, with: { approved: false } }
      - expect: { tasks: { anna: [read_refusal] } }

  - name: a payment that fails is tried again a minute later
    steps:
      - *anna_asks
      - *boris_agrees
      - *gleb_agrees
      - fail_job: payment
      - { <<: *bank_pays, refused: not_found }
      - advance: 1m
      - *bank_pays
      - expect: { tokens: [read_receipt] }

  - name: a declined payment goes to accounts, who may try again
    steps:
      - *anna_asks
      - *boris_agrees
      - *gleb_agrees
      - &bank_declines { fail_job: payment, error: DECLINED }
      - expect: { tasks: { egor: [look_into_payment], anna: [] } }
      - { complete: look_into_payment, as: egor, with: { try_again: true } }
      - *bank_pays
      - expect: { tokens: [read_receipt] }

  - name: or give up
    steps:
      - *anna_asks
      - *boris_agrees
      - *gleb_agrees
      - *bank_declines
      - { complete: look_into_payment, as: egor, with: { try_again: false } }
      - expect: { status: completed, variables: { receipt: null }, ran: { not_paid: 1 } }
