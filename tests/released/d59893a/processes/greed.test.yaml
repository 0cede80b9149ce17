# `random` lists the faces in the order in which they are thrown, one throw to a line.
processes: [greed.yaml]

scenarios:
  - name: two or more different people play, in the order given
    steps:
      - { start: greed, with: { players: [anna] }, refused: invalid_input, fields: [players] }
      - { start: greed, with: { players: [anna, boris, anna] }, refused: invalid_input, fields: [players] }
      - { start: greed, with: { players: [vera, anna, boris] } }
      - expect: { tasks: { vera: [first_throw], anna: [], boris: [] }, variables: { totals: [0, 0, 0] } }
      - { complete: first_throw, as: anna, refused: forbidden }

  - name: dice that score are set aside
    random: [4, 4, 4, 4, 6, 2,
             1, 1, 1, 1, 5, 2,
             1, 2, 3, 1, 5, 6]
    steps:
      - &two_players { start: greed, with: { players: [anna, boris] } }
      - &anna_throws { complete: first_throw, as: anna }
      - expect: { variables: { last_throw: [4, 4, 4, 4, 6, 2], last_score: 400, dice_left: 3 } }
      - &anna_stops { complete: decide, as: anna, with: { again: false } }
      - &boris_throws { complete: first_throw, as: boris }
      - expect: { variables: { last_score: 1150, dice_left: 1 } }
      - { complete: decide, as: boris, with: { again: false } }
      - *anna_throws
      - expect: { variables: { last_score: 250, dice_left: 3 } }

  - name: six alike are two threes
    random: [2, 2, 2, 2, 2, 2]
    steps:
      - *two_players
      - *anna_throws
      - expect: { variables: { totals: [400, 0] } }

  - name: only dice of the same throw combine
    random: [1, 1, 5, 5, 2, 3,
             1, 4]
    steps:
      - *two_players
      - *anna_throws
      - &anna_goes_on { complete: decide, as: anna, with: { again: true } }
      - expect: { variables: { last_throw: [1, 4], last_score: 100 } }
      - *anna_stops
      - expect: { variables: { totals: [400, 0] } }

  - name: less than 300 does not get a player in
    random: [1, 1, 5, 2, 3, 4]
    steps:
      - *two_players
      - *anna_throws
      - expect: { variables: { last_score: 250, totals: [0, 0] }, tasks: { anna: [], boris: [first_throw] } }

  - name: exactly 300 gets a player in, and is carried on in the turn
    random: [3, 3, 3, 2, 4, 6,
             5, 2, 4]
    steps:
      - *two_players
      - *anna_throws
      - expect: { variables: { totals: [0, 0] }, tasks: { anna: [decide], boris: [] } }
      - *anna_goes_on
      - *anna_stops
      - expect: { variables: { totals: [350, 0] }, tasks: { anna: [], boris: [first_throw] } }

  - name: a player stays in, even after losing the points that got them in
    random: [3, 3, 3, 2, 4, 6,
             2, 4, 6,
             2, 2, 3, 3, 4, 6,
             5, 2, 3, 3, 4, 6]
    steps:
      - *two_players
      - *anna_throws
      - *anna_goes_on
      - *boris_throws
      - *anna_throws
      - *anna_stops
      - expect: { variables: { totals: [50, 0] } }

  - name: a throw that scores nothing loses the turn's points, but not the total
    random: [4, 4, 4, 2, 3, 6,
             2, 2, 3, 3, 4, 6,
             1, 1, 1, 2, 3, 4,
             2, 3, 4]
    steps:
      - *two_players
      - *anna_throws
      - *anna_stops
      - *boris_throws
      - *anna_throws
      - *anna_goes_on
      - expect: { variables: { totals: [400, 0] }, tasks: { anna: [], boris: [first_throw] } }

  - name: when no dice remain, the points are added and the turn ends
    random: [6, 6, 6, 1, 5, 2,
             5]
    steps:
      - *two_players
      - *anna_throws
      - *anna_goes_on
      - expect: { variables: { totals: [800, 0] }, tasks: { anna: [], boris: [first_throw] } }

  - name: just under 3000, the game goes on
    random: [1, 1, 1, 1, 1, 1,
             2, 2, 3, 3, 4, 6,
             6, 6, 6, 1, 5, 5,
             2, 2, 3, 3, 4, 6,
             1, 5, 2, 3, 4, 6,
             2, 2, 3, 3, 4, 6]
    steps:
      - *two_players
      - *anna_throws
      - *boris_throws
      - *anna_throws
      - *boris_throws
      - *anna_throws
      - *anna_stops
      - *boris_throws
      - expect: { variables: { totals: [2950, 0], winner: null }, tasks: { anna: [first_throw] } }

  - name: at exactly 3000 the round is played out, and each player is told
    random: [1, 1, 1, 1, 1, 1,
             2, 2, 3, 3, 4, 6,
             1, 1, 1, 2, 3, 4,
             2, 2, 3, 3, 4, 6]
    steps:
      - *two_players
      - *anna_throws
      - *boris_throws
      - *anna_throws
      - *anna_stops
      - expect: { variables: { totals: [3000, 0], winner: null }, tasks: { boris: [first_throw] } }
      - *boris_throws
      - expect: { variables: { winner: anna }, tasks: { anna: [game_result], boris: [game_result] } }
      - { complete: game_result, as: boris }
      - expect: { status: running, tasks: { anna: [game_result], boris: [] } }
      - { complete: game_result, as: anna }
      - expect: { status: completed, tokens: [] }

  - name: a later player can overtake in the last round
    random: [1, 1, 1, 1, 1, 1,
             1, 1, 1, 1, 1, 1,
             1, 1, 1, 2, 3, 4,
             1, 1, 1, 5, 5, 5]
    steps:
      - *two_players
      - *anna_throws
      - *boris_throws
      - *anna_throws
      - *anna_stops
      - *boris_throws
      - expect: { variables: { totals: [3000, 3500], winner: boris } }

  - name: the game ends at once when the last player reaches 3000
    random: [2, 2, 3, 3, 4, 6,
             1, 1, 1, 1, 1, 1,
             2, 2, 3, 3, 4, 6,
             1, 1, 1, 1, 1, 1]
    steps:
      - *two_players
      - *anna_throws
      - *boris_throws
      - *anna_throws
      - *boris_throws
      - expect: { variables: { totals: [0, 4000], winner: boris }, tasks: { anna: [game_result] } }

  - name: among equal totals, whoever got there first wins
    random: [2, 2, 3, 3, 4, 6,
             1, 1, 1, 5, 5, 5,
             1, 1, 1, 1, 1, 1,
             2, 2, 3, 3, 4, 6,
             1, 1, 1, 1, 1, 1,
             1, 1, 1, 5, 5, 5]
    steps:
      - { start: greed, with: { players: [anna, boris, vera] } }
      - *anna_throws
      - *boris_throws
      - &vera_throws { complete: first_throw, as: vera }
      - *anna_throws
      - *boris_throws
      - *vera_throws
      - expect: { variables: { totals: [0, 3500, 3500], winner: boris } }
