# Also covers equipment.yaml, which only a call can start.
processes: [onboarding.yaml]

directory:
  groups:
    recruiters: [inna]
    managers: [boris, vera]
    technicians: [kirill]

scenarios:
  - name: a recruiter records the offer, and names a manager
    steps:
      - start: onboarding
        as: boris
        with: &offer { newcomer: Lev Orlov, contract: C-7, manager: vera, first_day: 2026-02-02 }
        refused: forbidden
      - { start: onboarding, as: inna, with: { <<: *offer, manager: kirill }, refused: invalid_input, fields: [manager] }
      - &inna_offers { start: onboarding, as: inna, with: *offer }
      - expect: { tokens: [await_answer] }

  - name: the signed contract starts three pieces of work, and the welcome waits for them all
    steps:
      - *inna_offers
      - &lev_signs { message: contract_signed, key: C-7 }
      - expect:
          tokens: [plan_week, create_account, check_stock]
          tasks: { vera: [plan_week], boris: [], kirill: [check_stock] }
      - { finish_job: account, input: { full_name: Lev Orlov, valid_from: 2026-02-02 }, with: { username: lorlov } }
      - { complete: check_stock, as: kirill, with: { in_stock: true } }
      - &kirill_sets_up { complete: set_up, as: kirill, with: { asset_tag: L-204 } }
      - expect: { tokens: [plan_week, ready, ready] }
      - { complete: plan_week, as: vera, with: { buddy: gleb } }
      - expect:
          texts: { welcome: { description: "Give Lev Orlov laptop L-204 and the login lorlov, and introduce gleb." } }
      - { complete: welcome, as: vera }
      - expect: { status: completed, variables: { login: lorlov, laptop: L-204, buddy: gleb }, ran: { on_board: 1 } }

  - name: a laptop that is not in stock is ordered and waited for
    steps:
      - *inna_offers
      - *lev_signs
      - { complete: check_stock, as: kirill, with: { in_stock: false } }
      - finish_job: laptop_order
      - advance: 20d
      - expect: { tokens: [plan_week, create_account, delivered], ran: { lapsed: 0 } }
      - { message: laptop_delivered, key: C-7 }
      - *kirill_sets_up
      - expect: { tokens: [plan_week, create_account, ready], variables: { laptop: L-204 } }

  - name: someone else's contract changes nothing
    steps:
      - *inna_offers
      - { message: contract_signed, key: C-8 }
      - expect: { tokens: [await_answer] }

  - name: an offer lapses after two weeks
    steps:
      - *inna_offers
      - advance: 13d 23h
      - expect: { tokens: [await_answer] }
      - advance: 1h
      - *lev_signs
      - expect: { tokens: [close_offer] }
      - { complete: close_offer, as: inna }
      - expect: { status: completed, ran: { not_hired: 1, signed: 0 } }
