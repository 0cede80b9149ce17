# A sample directory for Colonel Blotto. Its players come from the group; anyone may host, and here that is `host`.
groups:
  Группа МП-15-1: [anna, boris, vera, gleb]

users:
  host: The host
  anna: Anna
  boris: Boris
  vera: Vera
  gleb: Gleb
