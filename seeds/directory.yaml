# A sample directory for the bundled processes.
groups:
  # Colonel Blotto's players come from this group; anyone may host, and here that is `host`.
  Группа МП-15-1: [anna, boris, vera, gleb]

  # May watch any game of Blotto or Greed.
  spectators: [sofia]

  # Purchase approval
  approvers: [anna, boris, vera, gleb]
  directors: [dina, oleg]
  accounts: [egor, nina]

  # Employee onboarding
  recruiters: [inna]
  managers: [boris, vera]
  technicians: [kirill]

users:
  host: The host
  anna: Anna
  boris: Boris
  vera: Vera
  gleb: Gleb
  dina: Dina
  oleg: Oleg
  egor: Egor
  nina: Nina
  inna: Inna
  kirill: Kirill
  sofia: Sofia
