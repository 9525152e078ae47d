// A copy of `search` in workflows/lookup.py, which explains it. A test holds the two together.
const REFERENCE = /^(\S*?(?:#|issues\/|pull\/))?(\d+)(?:[/#?]\S*)?$/;
const INCIDENTAL = /0x\w+|(?:\/[^\s/]+){2,}|<(?:address|path|name)>|\b(?:\w+\.)+(?=[A-Z]\w*:)/g;
const [SURE, NEAR] = [0.8, 0.6];
const wordsOf = (text) => [...new Set(text.replace(INCIDENTAL, " ").toLowerCase().match(/[\p{L}\p{N}_]+/gu))];
const isNumber = (word) => /^\d+$/.test(word);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function search(query, clues = data.clues) {
  const reference = query.trim().match(REFERENCE);
  if (reference) {
    const hits = clues
      .map(({ numbers }, index) => ({ index, place: numbers.indexOf(+reference[2]), sure: true }))
      .filter(({ place }) => place >= 0);
    if (hits.length || reference[1]) return hits.sort((a, b) => a.place - b.place);
  }
  const words = new Set(wordsOf(query));
  const telling = [...words].filter((word) => !isNumber(word) || [...words].every(isNumber));
  const has = clues.map(({ text }) => telling.map((word) => text.includes(word)));
  const rarity = telling.map((_, at) => Math.log((clues.length + 2) / (sum(has.map((own) => own[at])) + 1)));
  const size = (some) => sum(some.map((word) => (isNumber(word) ? word.slice(0, 3) : word).length));
  const hits = (words.size ? clues : []).map((one, index) => {
    one.parts ??= one.lines.map(wordsOf);
    const had = sum(rarity.filter((_, at) => has[index][at])) / sum(rarity);
    const shares = one.parts.map((line) => size(line.filter((w) => words.has(w))) / Math.max(size(line), 1));
    const held = Math.max(0, ...shares);
    const sure = has[index].every(Boolean) || held >= SURE;
    const line = held >= NEAR ? one.lines[shares.indexOf(held)] : "";
    return { index, line, sure, near: Math.max(had, held) >= NEAR, score: +(had + held).toFixed(6) };
  }).sort((a, b) => b.score - a.score);
  return hits.filter(hits.some((hit) => hit.sure) ? (hit) => hit.sure : (hit) => hit.near);
}
