process: greed
name: Greed
description: >-
  A game of six dice for two or more players. Dice that score are set aside, and the rest may be thrown
  again, but a throw that scores nothing loses the whole turn. It takes 300 in a first throw to get in.
  Once someone has 3000 the round is played out, and the highest total wins.

roles:
  player: { name: Player }  # Whoever has the dice.

variables:
  turns: 0        # How many turns have begun.
  seat: 0         # Where `player` is in `players`, `totals` and `sheet`.
  totals: []
  sheet: []       # For each player: whether they are in, and how their latest turn went.
  dice_left: 6
  last_throw: []
  last_score: 0
  last_thrower: null
  winner: null

functions: |
  fn roll(dice) {
      let faces = [];
      for die in 0..dice { faces.push(random(1, 6)); }
      faces
  }

  // What one throw scores, and how many of its dice score nothing.
  fn score(faces) {
      let counts = [0, 0, 0, 0, 0, 0];
      for face in faces { counts[face - 1] += 1; }

      let points = 0;
      let dice_left = 0;
      for (count, index) in counts {
          let face = index + 1;
          let threes = count / 3;
          let others = count % 3;
          points += threes * if face == 1 { 1000 } else { 100 * face };
          switch face {
              1 => points += others * 100,
              5 => points += others * 50,
              _ => dice_left += others,
          }
      }
      #{ points: points, dice_left: dice_left }
  }

  fn gets_in(points) { points >= 300 }
  fn reaches_goal(total) { total >= 3000 }

  fn yes_or_no(fact) { if fact { "yes" } else { "no" } }

  fn describe_throw(thrower, faces, points) {
      if thrower == () { "No dice have been thrown yet." } else { `${thrower} threw ${faces} for ${points} points.` }
  }

summary:
  text: >-
    ${describe_throw(last_thrower, last_throw, last_score)}
    ${if winner == () { player + " is to throw." } else { winner + " wins." }}
  table:
    rows: sheet
    columns:
      Player: players[row_index]
      In: yes_or_no(row.is_in)
      Round: row.round
      Throws: row.throws
      Turn points: row.points
      Total: totals[row_index]
      Reached 3000: yes_or_no(reaches_goal(totals[row_index]))
      Won: yes_or_no(players[row_index] == winner)

nodes:
  start:
    type: start
    name: Gather the players
    form:
      fields:
        players:
          type: list
          label: Players
          help: Two or more, in order of play.
          of: { type: user }
          min_length: 2
          unique: true
    next: draw_up_sheet

  draw_up_sheet:
    type: script_task
    name: Draw up the score sheet
    script: |
      for name in players {
          totals.push(0);
          sheet.push(#{ is_in: false, round: 0, throws: 0, points: 0 });
      }
    next: pass_dice

  pass_dice:
    type: script_task
    name: Pass the dice
    script: |
      seat = turns % players.len();
      turns += 1;
      player = players[seat];

      sheet[seat].round += 1;
      sheet[seat].throws = 0;
      sheet[seat].points = 0;
    next: take_turn

  take_turn:
    type: subprocess
    name: Take a turn
    next: last_turn
    nodes:
      turn_begins:
        type: start
        name: Turn begins
        next: first_throw

      first_throw:
        type: user_task
        name: Throw all six dice
        description: >-
          Round ${sheet[seat].round}.
          ${if sheet[seat].is_in { "Your total is " + totals[seat] } else { "You need 300 in this throw to get in" }}.
        role: player
        output: { dice_left: 6 }
        next: throw_dice

      throw_dice:
        type: script_task
        name: Throw and score
        script: |
          last_thrower = player;
          last_throw = roll(dice_left);

          let result = score(last_throw);
          last_score = result.points;
          dice_left = result.dice_left;

          sheet[seat].throws += 1;
          sheet[seat].points += last_score;
          // A player who is not in never gets a second throw.
          if gets_in(last_score) { sheet[seat].is_in = true; }
        next: outcome

      outcome:
        type: exclusive_gateway
        name: How did it go?
        next:
          - to: lose_points
            when: last_score == 0 || !sheet[seat].is_in
            name: no score, or not in
          - to: bank_points
            when: dice_left == 0
            name: no dice left
          - to: decide
            name: dice left

      decide:
        type: user_task
        name: Throw again or stop
        description: >-
          You threw ${last_throw} for ${last_score} points, which makes ${sheet[seat].points} in this turn.
          Dice left: ${dice_left}.
        role: player
        form:
          fields:
            again:
              type: boolean
              label: Throw again
              help: Stop, and this turn's points are yours. Throw and score nothing, and they are lost.
        next: greedy

      greedy:
        type: exclusive_gateway
        name: Again?
        next:
          - { to: throw_dice, when: again, name: "yes" }
          - { to: bank_points, name: "no" }

      bank_points:
        type: script_task
        name: Add the points to the total
        script: totals[seat] += sheet[seat].points
        next: turn_over

      lose_points:
        type: script_task
        name: Lose the turn's points
        script: sheet[seat].points = 0
        next: turn_over

      turn_over:
        type: terminate
        name: Turn over

  last_turn:
    type: exclusive_gateway
    name: Round over, with 3000 reached?
    next:
      - to: name_winner
        when: seat == players.len() - 1 && totals.some(reaches_goal)
        name: "yes"
      - to: pass_dice
        name: "no"

  name_winner:
    type: script_task
    name: Name the winner
    script: |
      // Every total of 3000 or more was reached in this round, so among equals the earliest seat got there first.
      let highest = totals.order_desc()[0];
      winner = players[totals.index_of(highest)];
    next: game_result

  game_result:
    type: user_task
    name: Read the game's result
    description: ${winner} wins with ${totals[players.index_of(winner)]}. Your total is ${totals[place]}.
    each: { in: players, as: reader, index: place }
    role: reader
    lane: player
    next: game_over

  game_over:
    type: terminate
    name: Game over
