// Sentences to try.

const FOR_DEMO = [
  "the bed",
  "the chair closest to the desk",
  "facing the bed, the nightstand on the left",
  "the lamp on the right",
  "the piano",
];

/** For a user's own room, they are made of the objects that the detector is surest of. */
export function suggestions({ isDemo }, objects) {
  if (isDemo) return FOR_DEMO;
  const labels = [...objects]
    .sort((a, b) => b.confidence - a.confidence)
    .map(({ label }) => label)
    .filter((label) => label !== "object");
  const isAlone = (label) => labels.indexOf(label) === labels.lastIndexOf(label);
  const [anchor, other] = labels.filter(isAlone);
  const twin = labels.find((label) => !isAlone(label));
  return [
    anchor && `the ${anchor}`,
    other && `the ${other}`,
    twin && anchor && `the ${twin} closest to the ${anchor}`,
    twin && `the ${twin} on the left`,
  ].filter(Boolean);
}
