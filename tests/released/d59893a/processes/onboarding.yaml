process: onboarding
name: Employee onboarding
description: >-
  An offer stands for two weeks. Once the signed contract is back, the newcomer's account, laptop and first week
  are made ready side by side, and then their manager welcomes them.

roles:
  recruiter: { name: Recruiter, group: recruiters }
  manager: { name: Manager, group: managers }

variables:
  login: null     # From the account worker.
  laptop: null    # Its asset tag, from `equipment`.

summary:
  text: ${newcomer} is to join ${manager} on ${first_day}.

nodes:
  offer:
    type: start
    name: Record the offer
    role: recruiter
    form:
      fields:
        newcomer: { type: text, label: Full name, max_length: 200 }
        contract: { type: text, label: Contract number, max_length: 50 }
        manager: { type: user, label: Manager }
        first_day: { type: date, label: First day }
    next: await_answer

  await_answer:
    type: event_gateway
    name: Signed in time?
    next: [signed, lapsed]

  signed:
    type: catch
    name: Contract signed
    message: contract_signed
    key: ${contract}
    next: prepare

  lapsed:
    type: catch
    name: Two weeks
    after: 14d
    next: close_offer

  close_offer:
    type: user_task
    name: Close the offer
    description: ${newcomer} has not signed contract ${contract} in two weeks.
    role: recruiter
    next: not_hired

  not_hired:
    type: terminate
    name: Not hired

  prepare:
    type: parallel_gateway
    next: [plan_week, create_account, equip]

  plan_week:
    type: user_task
    name: Plan the first week
    description: ${newcomer} starts on ${first_day}.
    role: manager
    due: 3d
    form:
      fields:
        buddy: { type: user, label: Buddy, help: The colleague who will show them round. }
    next: ready

  create_account:
    type: service_task
    name: Create an account
    job: account
    input: { full_name: newcomer, valid_from: first_day }
    output: { login: username }
    next: ready

  equip:
    type: call
    name: Provide a laptop
    process: equipment
    input: { owner: newcomer, reference: contract }
    output: { laptop: asset_tag }
    next: ready

  ready:
    type: parallel_gateway
    next: welcome

  welcome:
    type: user_task
    name: Welcome the newcomer
    description: Give ${newcomer} laptop ${laptop} and the login ${login}, and introduce ${buddy}.
    role: manager
    next: on_board

  on_board:
    type: terminate
    name: On board
