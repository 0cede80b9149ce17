process: greed
name: Greed
description: >-
  A game of six dice for two or more players. Dice that score are set aside, and the rest may be thrown
  again, but a throw that scores nothing loses the whole turn. It takes 300 in a first throw to get in.
  Once someone has 3000 the round is played out, and the highest total wins.

title: ${names(players)}
viewers: { users: players, groups: [spectators] }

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
  turn_end: null  # How the latest throw ended its turn, in words. Null while the turn goes on.
  winner: null

functions: |
  fn roll(dice) {
      let faces = [];
      for die in 0..dice { faces.push(random(1, 6)); }
      faces
  }

  // What one throw scores, which of its dice score, and which are left.
  fn score(faces) {
      let counts = [0, 0, 0, 0, 0, 0];
      for face in faces { counts[face - 1] += 1; }

      let points = 0;
      let scoring = [];
      let left = [];
      for (count, index) in counts {
          let face = index + 1;
          let threes = count / 3;
          let others = count % 3;
          points += threes * if face == 1 { 1000 } else { 100 * face };
          switch face {
              1 => points += others * 100,
              5 => points += others * 50,
          }
          for die in 0..count {
              if die < threes * 3 || face == 1 || face == 5 { scoring.push(face); } else { left.push(face); }
          }
      }
      #{ points: points, scoring: scoring, left: left }
  }

  fn gets_in(points) { points >= 300 }
  fn reaches_goal(total) { total >= 3000 }

  fn yes_or_no(fact) { if fact { "yes" } else { "no" } }

  fn name_of(id) { user(id).name }
  fn names(ids) { ids.map(|id| name_of(id)) }

  fn pictures(faces) {
      let text = "";
      for face in faces.order() { text += ["⚀", "⚁", "⚂", "⚃", "⚄", "⚅"][face - 1]; }
      text
  }

  fn describe_throw(thrower, faces, points) {
      if thrower == () { return "No dice have been thrown yet."; }
      `${name_of(thrower)} threw ${faces.order()} for ${points} points.`
  }

  fn describe_loss(last_score, turn_points) {
      if last_score > 0 {
          "It takes 300 in one throw to get in, so the turn ends with nothing."
      } else if turn_points > 0 {
          `No die scored, so the turn's ${turn_points} points are lost.`
      } else {
          "No die scored, so the turn ends."
      }
  }

  fn describe_next(player, winner, totals) {
      if winner != () {
          `${name_of(winner)} wins.`
      } else if totals.some(reaches_goal) {
          `${name_of(player)} is to throw, in the last round.`
      } else {
          `${name_of(player)} is to throw.`
      }
  }

summary:
  text: >-
    ${describe_throw(last_thrower, last_throw, last_score)}
    ${if turn_end != () { turn_end + " " }}${describe_next(player, winner, totals)}
  if_cancelled: The game was cancelled.
  show:
    Scored: pictures(score(last_throw).scoring)
    Did not score: pictures(score(last_throw).left)
    Scoring: >-
      "Three 1s are 1000, and three of another face 100 times that face. Each other 1 is 100, and each other 5 is 50."
  table:
    rows: sheet
    highlight: players[row_index] == (winner ?? player)
    columns:
      Player: name_of(players[row_index])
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
      submit: Start the game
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
        form: { submit: Throw }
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
          dice_left = result.left.len();
          turn_end = ();

          sheet[seat].throws += 1;
          sheet[seat].points += last_score;
          // A player who is not in never gets a second throw.
          if gets_in(last_score) { sheet[seat].is_in = true; }
        note: ${describe_throw(last_thrower, last_throw, last_score)}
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
          You threw ${last_throw.order()} for ${last_score} points, which makes ${sheet[seat].points} in this turn.
          Dice left: ${dice_left}.
        role: player
        form:
          fields:
            again:
              type: boolean
              label: Will you throw again?
              buttons: true
              labels: [Throw again, Stop]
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
        script: |
          totals[seat] += sheet[seat].points;
          turn_end = if dice_left == 0 { "Every die has scored" } else { `${name_of(player)} stopped` }
              + `, so the turn's ${sheet[seat].points} points are added to the total.`;
        note: ${turn_end}
        next: turn_over

      lose_points:
        type: script_task
        name: Lose the turn's points
        script: |
          turn_end = describe_loss(last_score, sheet[seat].points);
          sheet[seat].points = 0;
        note: ${turn_end}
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
    note: ${name_of(winner)} wins.
    next: game_result

  game_result:
    type: user_task
    name: Read the game's result
    description: ${name_of(winner)} wins with ${totals[players.index_of(winner)]}. Your total is ${totals[place]}.
    each: { in: players, as: reader, index: place }
    role: reader
    lane: player
    form: { submit: OK }
    next: game_over

  game_over:
    type: terminate
    name: Game over
