// Sentences to try.

const FOR_DEMO = [
  "the chair closest to the desk",
  "facing the bed, the nightstand on the left",
  "the lamp",
  "put the plant on the desk",
  "all the nightstands",
  "the piano",
];

/** For a user's own room, they are made of the objects that the detector is surest of. */
export function suggestions({ source, info }) {
  if (source.isDemo) return FOR_DEMO;
  const labels = [...info.objects]
    .sort((a, b) => b.confidence - a.confidence)
    .map(({ label }) => label)
    .filter((label) => label !== "object");
  const isAlone = (label) => labels.indexOf(label) === labels.lastIndexOf(label);
  const [anchor, other] = labels.filter(isAlone);
  const twin = labels.find((label) => !isAlone(label));
  return [
    anchor && `the ${anchor}`,
    twin && `the ${twin}`,
    other && `the ${other}`,
    twin && anchor && `the ${twin} closest to the ${anchor}`,
    twin && `the ${twin} on the left`,
  ].filter(Boolean);
}
