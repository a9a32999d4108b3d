// Finding a state by what a reader types. text/search.py follows the same rules.

const THOUSANDS = /(?<=[0-9])[, ](?=[0-9]{3}(?![0-9]))/g;
const [SAME, SAME_NUMBER, NUMBERED, SAME_LETTERS, WHOLE_WORDS, PART, APART] = range(7); // The kinds of match, best first.

const folded = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").toUpperCase()
  .replace(/[^ -~]/g, (letter) => data.plainLetters[letter] ?? letter).replace(/\s+/g, " ").trim();

/** A function that gives the kind of match of a name with `part`, or undefined. Both are folded. */
function partMatcher(part) {
  const words = new RegExp(`(?<![\\p{L}\\p{N}])${part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "u");
  return (name) => {
    if (!name.includes(part)) return undefined;
    return name === part ? SAME_LETTERS : words.test(name) ? WHOLE_WORDS : PART;
  };
}

/** A function that gives a state's kind of match with `wanted`, or undefined. */
function matcher(wanted) {
  const text = folded(wanted);
  const bare = text.replace(THOUSANDS, "");
  const number = Number(bare.match(/^#?([0-9]{1,18})$/)?.[1]);
  const [asTyped, withoutSeparators] = [text, bare].map(partMatcher);
  return (state) => {
    if (state.name === wanted) return SAME;
    state.folded ??= folded(state.name);
    const [isNumber, bareName] = [!Number.isNaN(number), state.folded.replace(THOUSANDS, "")];
    if (isNumber && bareName === bare) return SAME_NUMBER;
    if (state.number === number) return NUMBERED;
    const isApart = () => !isNumber && text.split(" ").every((word) => state.folded.includes(word));
    return asTyped(state.folded) ?? withoutSeparators(bareName) ?? (isApart() ? APART : undefined);
  };
}

/** One word of a command. Double quotes, where they will do, suit Windows too. */
function quoted(word) {
  if (/^[\w@+=:./-]+$/.test(word)) return word;
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

const inspectCommand = (wanted) => [...data.inspect.command, "--state", wanted].map(quoted).join(" ");
