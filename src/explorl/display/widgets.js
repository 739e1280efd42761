(() => {
  // Show the pre-rendered frame for the sliders' positions.
  function sliders(root, { labels, frames }) {
    const inputs = [...root.querySelectorAll("input")];
    const show = () => {
      let frame = 0;
      inputs.forEach((input, i) => {
        frame = frame * labels[i].length + input.valueAsNumber;
        input.nextElementSibling.textContent = labels[i][input.value];
        input.setAttribute("aria-valuetext", labels[i][input.value]);
      });
      root.querySelector("img").src = frames[frame][0];
      root.querySelector("pre").textContent = frames[frame][1];
    };
    root.addEventListener("input", show);
    show();
  }

  // Draw a trail of states over a grid, and say something below it.
  function trace(root, columns, states, message) {
    const points = states.map((s) => [(s % columns) + 0.5, Math.floor(s / columns) + 0.5]);
    const [x, y] = points[points.length - 1];
    root.querySelector("polyline").setAttribute("points", points.join(" "));
    root.querySelector("circle").setAttribute("transform", `translate(${x} ${y})`);
    root.querySelector(".xl-status").textContent = message;
  }

  const rounded = (value) => Number(value.toPrecision(4));

  const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

  // Each button starts again, or takes the action that its value numbers.
  function wire(root, restart, act) {
    root.querySelectorAll("button").forEach((button) => {
      button.onclick = () => (button.value === "restart" ? restart() : act(Number(button.value)));
    });
    restart();
  }

  // An arrow key presses the button of that name.
  function listenToArrows(root) {
    root.tabIndex = 0;
    root.addEventListener("keydown", (event) => {
      const direction = /^Arrow(\w+)/.exec(event.key);
      if (!direction || event.target.matches("input")) return;
      event.preventDefault();
      event.stopPropagation();
      root.querySelector(`[aria-label="${direction[1].toLowerCase()}"]`)?.click();
    });
  }

  // One of several outcomes, each of which begins with its chance.
  function drawFrom(options) {
    let draw = Math.random();
    return options.find(([chance]) => (draw -= chance) < 0) || options[0];
  }

  // A maze to walk, or a board to tilt. On a board, each state has a place and a tilt.
  function walk(root, { columns, outcomes, starts, gamma, places, tilts, names, limit }) {
    const place = (state) => (places ? places[state] : state);
    let states, score, ended;
    const show = (message) => {
      if (tilts) {
        const [down, right] = tilts[states[states.length - 1]];
        const name = down || right ? names[3 * down + right + 4] : "level";
        root.querySelector(".xl-stage").style.transform =
          `perspective(900px) rotateX(${-7 * down}deg) rotateY(${7 * right}deg)`;
        if (!ended) message += ` Tilt: ${name}. Total: ${rounded(score)}.`;
      }
      trace(root, columns, states.map(place), message);
    };
    const restart = () => {
      states = [starts[Math.floor(Math.random() * starts.length)]];
      score = 0;
      ended = false;
      show("Use the buttons, or click the picture and use the arrow keys.");
    };
    const move = (action) => {
      if (ended) return;
      const [, next, reward, terminated] = drawFrom(outcomes[states[states.length - 1]][action]);
      score += gamma ** (states.length - 1) * reward;
      states.push(next);
      ended = terminated || states.length - 1 === limit;
      const cell = `(${Math.floor(place(next) / columns) + 1}, ${(place(next) % columns) + 1})`;
      const ending = ended ? ` The episode is over. Return: ${rounded(score)}.` : "";
      show(`Step ${states.length - 1}: now at ${cell}, reward ${rounded(reward)}.${ending}`);
    };
    listenToArrows(root);
    wire(root, restart, move);
  }

  function bandit(root, { arms, pulls }) {
    const notes = [...root.querySelectorAll(".xl-machines p")];
    const normal = () =>
      Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
    let machines;
    const pullsMade = () => sum(machines.map(({ paid }) => paid.length));
    const show = (latest) => {
      const left = pulls - pullsMade();
      machines.forEach(({ paid, mean }, i) => {
        const average = paid.length ? (sum(paid) / paid.length).toFixed(2) : "?";
        const truth = left ? "" : `\ntrue mean ${mean.toFixed(2)}`;
        notes[i].textContent = `pulls ${paid.length}\naverage ${average}${truth}`;
      });
      const total = rounded(sum(machines.flatMap(({ paid }) => paid)));
      const best = rounded(pulls * Math.max(...machines.map(({ mean }) => mean)));
      const rest = left ? `Pulls left: ${left}.` : `The best arm alone would average ${best}.`;
      root.querySelector(".xl-status").textContent = `${latest}Total: ${total}. ${rest}`;
    };
    const restart = () => {
      machines = arms
        .map((outcomes) => {
          const mean = sum(outcomes.map(([chance, reward]) => chance * reward));
          return { outcomes, mean, paid: [], order: Math.random() };
        })
        .sort((one, other) => one.order - other.order);
      show("");
    };
    const pull = (arm) => {
      if (pullsMade() === pulls) return;
      const [, reward, noise] = drawFrom(machines[arm].outcomes);
      const paid = reward + noise * normal();
      machines[arm].paid.push(paid);
      show(`That paid ${rounded(paid)}. `);
    };
    wire(root, restart, pull);
  }

  // Act in a POMDP, and watch the belief follow Bayes' rule.
  function hidden(root, { actions, observations, transition, sensor, reward, start }) {
    const pick = (chances) => drawFrom(chances.map((chance, i) => [chance, i]).filter(([p]) => p))[1];
    let state, belief, total;
    const show = (message) => {
      root.querySelectorAll("meter").forEach((meter, i) => {
        meter.value = belief[i];
        meter.nextElementSibling.textContent = belief[i].toFixed(3);
      });
      root.querySelector(".xl-status").textContent = `${message}Total: ${rounded(total)}.`;
    };
    const restart = () => {
      [state, belief, total] = [pick(start), start, 0];
      show("");
    };
    const act = (action) => {
      const paid = reward[action][state];
      state = pick(transition[action][state]);
      const seen = pick(sensor[action][state]);
      const weights = belief.map((_, next) =>
        sensor[action][next][seen] * sum(belief.map((chance, s) => chance * transition[action][s][next])));
      belief = weights.map((weight) => weight / sum(weights));
      total += paid;
      show(`${actions[action]}: reward ${rounded(paid)}, then "${observations[seen]}". `);
    };
    wire(root, restart, act);
  }

  // Click a value to observe it. Each bar is then a sum over the rows of the joint table that fit.
  function evidence(root, { sizes, joint }) {
    const cells = [...root.querySelectorAll(".xl-variable")].map((v) => [...v.querySelectorAll("label")]);
    const digits = (row) => sizes.map((size, v) =>
      Math.floor(row / sizes.slice(v + 1).reduce((a, b) => a * b, 1)) % size);
    const observe = (wanted) => {
      const sums = sizes.map((size) => Array(size).fill(0));
      joint.forEach((chance, row) => {
        const values = digits(row);
        if (values.every((value, v) => (wanted[v] ?? value) === value))
          values.forEach((value, v) => (sums[v][value] += chance));
      });
      const total = sum(sums[0]);
      root.querySelector(".xl-status").textContent = total
        ? `Chance of this evidence: ${rounded(total)}.` : "That is impossible, given the rest.";
      if (!total) return;
      cells.forEach((labels, v) => labels.forEach((label, value) => {
        const button = label.querySelector("button");
        label.querySelector("meter").value = sums[v][value] / total;
        label.querySelector("output").textContent = (sums[v][value] / total).toFixed(3);
        button.setAttribute("aria-pressed", wanted[v] === value);
        button.onclick = () => observe({ ...wanted, [v]: wanted[v] === value ? null : value });
      }));
    };
    root.querySelector('[value="restart"]').onclick = () => observe({});
    observe({});
  }

  // A Play button and a slider, which draw one step after another.
  function player(root, draw, interval) {
    const input = root.querySelector("input");
    const button = root.querySelector("button");
    const last = Number(input.max);
    let timer = null;
    const show = () => {
      input.nextElementSibling.textContent = `${input.value} of ${last}`;
      draw(input.valueAsNumber);
    };
    const pause = () => {
      clearInterval(timer);
      timer = null;
      button.textContent = "Play";
    };
    button.onclick = () => {
      if (timer) return pause();
      if (input.valueAsNumber === last) input.value = 0;
      button.textContent = "Pause";
      timer = setInterval(() => {
        input.stepUp(Math.ceil(last / 600));
        show();
        if (input.valueAsNumber === last) pause();
      }, interval);
    };
    input.oninput = show;
    show();
  }

  function replay(root, { columns, path }) {
    const draw = (step) => trace(root, columns, path.slice(0, step + 1), "");
    player(root, draw, Math.min(250, Math.max(30, 10000 / (path.length - 1))));
  }

  function pose(scene, position, angle) {
    scene.querySelector("g").setAttribute("transform", `translate(${position} 0)`);
    scene.querySelector("line").setAttribute("transform", `rotate(${(angle * 180) / Math.PI})`);
  }

  function film(root, { episodes }) {
    const draw = (step) => root.querySelectorAll("svg").forEach((scene, i) =>
      pose(scene, ...episodes[i][Math.min(step, episodes[i].length - 1)]));
    player(root, draw, 20);
  }

  // CartPole. At a pace of 0, each press is one step. Otherwise the latest push is kept up.
  function balance(root, { pole, mass, half, gravity, force, tick, edge, lean, limit }) {
    const pace = root.querySelector("input");
    let state, steps, ended, timer;
    const show = (message) => {
      pose(root.querySelector("svg"), state[0], state[2]);
      pace.nextElementSibling.textContent = pace.valueAsNumber || "by hand";
      root.querySelector(".xl-status").textContent = message;
    };
    const restart = () => {
      clearTimeout(timer);
      [state, steps, ended, timer] = [[0, 0, 0, 0].map(() => 0.1 * Math.random() - 0.05), 0, false];
      show("Use the buttons, or click the picture and use the arrow keys. " +
        (pace.valueAsNumber ? "The latest push is kept up." : "Each press is one step."));
    };
    let direction;
    const step = () => {
      const [, speed, angle, spin] = state;
      const [sine, cosine] = [Math.sin(angle), Math.cos(angle)];
      const push = (direction * force + pole * half * spin ** 2 * sine) / mass;
      const tipping = (gravity * sine - push * cosine) / (half * (4 / 3 - (pole * cosine ** 2) / mass));
      const rates = [speed, push - (pole * half * tipping * cosine) / mass, spin, tipping];
      state = state.map((value, i) => value + tick * rates[i]);
      steps += 1;
      const ending = Math.abs(state[2]) > lean ? "The pole fell." :
        Math.abs(state[0]) > edge ? "The cart left the track." : steps === limit ? "You lasted!" : "";
      ended = Boolean(ending);
      timer = pace.valueAsNumber && !ended && setTimeout(step, 1000 / pace.valueAsNumber);
      const degrees = ((state[2] * 180) / Math.PI).toFixed(1);
      const turning = ((state[3] * 180) / Math.PI).toFixed(0);
      show(`Step ${steps}: spin ${turning} degrees a second; the pole leans ${degrees} degrees. ${ending}`);
    };
    pace.oninput = restart;
    listenToArrows(root);
    wire(root, restart, (action) => {
      direction = 2 * action - 1;
      if (!ended && !timer) step();
    });
  }

  document.querySelectorAll(".xl-widget[data-asleep]").forEach((root) => {
    const wake = { sliders, walk, bandit, hidden, evidence, replay, film, balance }[root.dataset.asleep];
    wake(root, JSON.parse(root.dataset.settings));
    delete root.dataset.asleep;
  });
})();
