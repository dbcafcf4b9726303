"use strict";
// The song's <audio> is the clock. The chosen cover is played against it from samples of a few keys.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const bytesOf = (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
const song = new Audio(URL.createObjectURL(new Blob([bytesOf(data.song)], { type: "audio/mpeg" })));
const LOOK_AHEAD = 1.5; // seconds: a hidden tab's timers run only once a second
const DRIFT = 0.06, RELEASE = 0.07, PIXELS_PER_SECOND = 70;
const chosen = () => data.covers[document.querySelector("[name=candidate]:checked").value];
let context, samples, songLevel, coverLevel, take;

async function prepare() {
  context = new AudioContext();
  songLevel = new GainNode(context);
  coverLevel = new GainNode(context);
  const limiter = new DynamicsCompressorNode(context, { threshold: -6, knee: 6, ratio: 12 });
  context.createMediaElementSource(song).connect(songLevel).connect(limiter).connect(context.destination);
  coverLevel.connect(limiter);
  fade();
  samples = await context.decodeAudioData(bytesOf(data.piano).buffer);
}

function fade() {
  if (!context) return;
  const angle = (byId("fader").value * Math.PI) / 2;
  songLevel.gain.value = Math.cos(angle);
  coverLevel.gain.value = 0.7 * Math.sin(angle);
}

function strike([onset, , end, pitch, velocity]) {
  const distances = data.sampledKeys.map((key) => Math.abs(key - pitch));
  const index = distances.indexOf(Math.min(...distances));
  const playbackRate = 2 ** ((pitch - data.sampledKeys[index]) / 12);
  const source = new AudioBufferSourceNode(context, { buffer: samples, playbackRate });
  const level = new GainNode(context, { gain: (velocity / 90) ** 2 });
  source.connect(level).connect(take.output);
  level.gain.setTargetAtTime(0, take.origin + end, RELEASE);
  source.start(Math.max(take.origin + onset, 0), index * data.sampleSeconds, data.sampleSeconds - 0.1);
  source.stop(take.origin + end + 6 * RELEASE);
}

// A take is one run of a cover in step with the song. Dropping it silences the notes that it has queued.
function dropTake() {
  take?.output.disconnect();
  take = undefined;
}

function schedule() {
  if (song.paused || song.seeking || !samples) return;
  const now = song.currentTime, origin = context.currentTime - now, notes = chosen();
  if (take && Math.abs(take.origin - origin) > DRIFT) dropTake();
  if (!take) {
    take = { origin, output: new GainNode(context), next: notes.filter(([onset]) => onset < now - 0.1).length };
    take.output.connect(coverLevel);
  }
  while (take.next < notes.length && notes[take.next][0] < now + LOOK_AHEAD) strike(notes[take.next++]);
}

const pitches = Object.values(data.covers).flatMap((notes) => notes.map((note) => note[3]));
const lowest = pitches.reduce((a, b) => Math.min(a, b)) - 2, highest = pitches.reduce((a, b) => Math.max(a, b)) + 2;
const colours = ["--right", "--left"].map((name) => getComputedStyle(document.body).getPropertyValue(name));
const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function draw() {
  const canvas = byId("roll"), width = canvas.clientWidth, height = canvas.clientHeight, now = song.currentTime;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d"), row = height / (highest - lowest + 1);
  const x = (time) => width / 5 + (time - now) * PIXELS_PER_SECOND, y = (pitch) => (highest - pitch) * row;
  const box = (colour, ...sides) => Object.assign(pen, { fillStyle: colour }).fillRect(...sides);
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (let pitch = lowest; pitch <= highest; pitch++) {
    if ([1, 3, 6, 8, 10].includes(pitch % 12)) box("#00000030", 0, y(pitch), width, row);
  }
  for (const bar of data.bars) box("#ffffff22", x(bar), 0, 1, height);
  for (const [onset, offset, , pitch, velocity, hand] of chosen()) {
    if (x(offset) < 0 || x(onset) > width) continue;
    pen.globalAlpha = Math.min(0.25 + velocity / 120, 1);
    const colour = onset <= now && now < offset ? "#fff" : colours[hand];
    box(colour, x(onset), y(pitch), Math.max(x(offset) - x(onset) - 1.5, 1.5), row);
  }
  pen.globalAlpha = 1;
  box("#ffffffcc", x(now) - 1, 0, 2, height);
  for (let pitch = 12 * Math.ceil(lowest / 12); pitch <= highest; pitch += 12) {
    pen.fillText(`C${pitch / 12 - 1}`, 4, y(pitch) + row);
  }
  byId("seek").value = now;
  byId("clock").value = `${minutes(now)} / ${minutes(data.seconds)}`;
}

function animate() {
  draw();
  if (!song.paused) requestAnimationFrame(animate);
}

byId("play").onclick = async () => {
  if (!song.paused) return song.pause();
  if (!context) await prepare();
  await context.resume();
  await song.play();
};
song.onplay = () => { byId("play").textContent = "Pause"; animate(); };
song.onpause = () => { byId("play").textContent = "Play"; if (!song.ended) dropTake(); };
byId("seek").oninput = (event) => { song.currentTime = event.target.value; dropTake(); draw(); };
byId("choice").onchange = () => { dropTake(); draw(); };
byId("fader").oninput = fade;
song.onplaying = schedule;
setInterval(schedule, 100);
new ResizeObserver(draw).observe(byId("roll"));
