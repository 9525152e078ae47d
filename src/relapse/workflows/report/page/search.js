// This follows `search` in workflows/listing/search.py, which explains it and gives it its patterns.
const FIND = Object.fromEntries(Object.entries(data.search.patterns).map(([name, pattern]) => [name, new RegExp(pattern, "g")]));
const LIMITS = data.search.limits;

function wordsOf(text) {
  const bare = text.replace(FIND.boilerplate, " ").replace(FIND.overload, "$1").replace(FIND.qualifier, "");
  return bare.toLowerCase().match(FIND.word) ?? [];
}

function pairsOf(words) {
  const kept = words.map((word) => word.replace(/[0-9]/g, "")).filter(Boolean);
  return new Set(kept.slice(1).map((word, at) => `${kept[at]} ${word}`));
}

const inBoth = (line, query) => [...line].filter((pair) => query.has(pair)).length;

function likenessOf(line, query) {
  const shared = inBoth(line, query);
  return shared && shared >= Math.min(2, line.size) ? shared / Math.min(line.size, query.size) : 0;
}

function search(asked, clues = data.clues) {
  let query = asked.trim().replace(/\s+/g, " ");
  const isError = query.search(FIND.error) >= 0;
  const numbers = [...query.matchAll(FIND.reference)].map(([, named, alone]) => +(named ?? alone));
  if (numbers.length && !isError) {
    const hits = clues.map((one, index) => {
      const places = numbers.map((number) => one.numbers.indexOf(number)).filter((place) => place >= 0);
      return { index, line: one.lines[0], sure: true, place: Math.min(...places) };
    }).filter(({ place }) => place < Infinity);
    if (hits.length) return hits.sort((a, b) => a.place - b.place);
    query = query.replace(FIND.address, " ").replace(FIND.reference, " ");
  }

  const words = wordsOf(query);
  const pairs = pairsOf(words);
  if (query.search(FIND.frame) >= 0) for (const word of words) if (word.endsWith("error")) pairs.add(`${word} in`);
  const needles = [...new Set(words.map((word) => word.replace(FIND.spelling, "")))]
    .filter((term) => term && term.search(FIND.filler) < 0)
    .map((term) => (term.length < 3 || clues.some(({ text }) => text.includes(` ${term} `)) ? ` ${term} ` : ` ${term}`));
  const rarity = needles.map((needle) => Math.log((clues.length + 2) / (clues.filter(({ text }) => text.includes(needle)).length + 1)));
  const shareIn = (text) => sum(rarity.filter((_, at) => text.includes(needles[at]))) / (sum(rarity) || 1);

  const hits = clues.map((one, index) => {
    one.pairs ??= one.lines.map((line) => pairsOf(wordsOf(line)));
    const likeness = one.pairs.map((line) => likenessOf(line, pairs));
    const [alike, had] = [Math.max(0, ...likeness.filter((share) => share >= LIMITS.near)), shareIn(one.text)];
    const hasAll = needles.length > 0 && needles.every((needle) => one.text.includes(needle));
    const sure = alike >= LIMITS.sure || (hasAll && !isError && needles.length <= LIMITS.few);
    const line = one.lines[alike ? likeness.indexOf(alike) : 0];
    const equal = Math.max(...one.pairs.map((own) => inBoth(own, pairs) / (own.size + pairs.size - inBoth(own, pairs) || 1)));
    const score = Math.round((2 * alike * (1 + equal) + had + shareIn(one.named)) * 1e6);
    return (sure || alike || had >= (isError ? LIMITS.ofError : LIMITS.ofWords)) && { index, line, sure, score };
  }).filter(Boolean).sort((a, b) => b.score - a.score);
  return hits.some((hit) => hit.sure) ? hits.filter((hit) => hit.sure) : hits.slice(0, LIMITS.nearest);
}
