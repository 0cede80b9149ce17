# A sample directory for the bundled processes.
groups:
  # Colonel Blotto's players come from this group; anyone may host, and here that is `host`.
  Группа МП-15-1: [anna, boris, vera, gleb]

  # May watch any game of Blotto or Greed.
  spectators: [sofia]

  # Purchases and expense claims
  approvers: [anna, boris, vera, gleb]
  directors: [dina, oleg]
  accounts: [egor, nina]

  # Leave requests
  hr: [inna, sofia]

  # Employee onboarding
  recruiters: [inna]
  managers: [boris, vera]
  technicians: [kirill]

users:
  host: The host
  anna: { name: Anna, email: anna@example.com, manager: boris }
  boris: { name: Boris, email: boris@example.com, manager: dina }
  vera: { name: Vera, email: vera@example.com, manager: dina }
  gleb: { name: Gleb, email: gleb@example.com, manager: vera }
  dina: { name: Dina, email: dina@example.com, manager: oleg }
  oleg: { name: Oleg, email: oleg@example.com }
  egor: { name: Egor, email: egor@example.com, manager: dina }
  nina: { name: Nina, email: nina@example.com, manager: egor }
  inna: { name: Inna, email: inna@example.com, manager: dina }
  kirill: { name: Kirill, email: kirill@example.com, manager: vera }
  sofia: { name: Sofia, email: sofia@example.com, manager: inna }
