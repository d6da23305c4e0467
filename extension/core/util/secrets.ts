// Hides keys in text: one that is known by its value, and any other by its look.

export const HIDDEN = "[key]";

/** Local servers take words such as "EMPTY" or "ollama" as a key. Hiding those would garble text. */
const SHORTEST_SECRET = 8;
/** Services issue longer keys. A shorter one is a placeholder, which other text may hold by chance. */
const SHORTEST_ISSUED_KEY = 20;

const SECRET_WORD =
  /(^|_)(key|pass|pwd|pat|auth|sig|jwt|token)$|apikey|accesskey|accesstoken|authtoken|secret|password|passwd|passphrase|credential|authorization|bearer|cookie|signature/;

/** A known vendor's prefix, or more letters and digits in a row than any word has. */
const SECRET_VALUE =
  /(?<![\w-])(?:(?:sk|pk|gsk|xai|hf|gh[opsu]|glpat|nvapi|xox[abp])[-_][\w-]{8,}|(?:AIza|AKIA|eyJ)[\w.-]{12,})|(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{24,}/g;

const VALUE = String.raw`(?:(?:Bearer|Basic) +)?(?:"[^"]*"|'[^']*'|\$\{\w+\}|[^\s"',;|&}]+)`;
/** `--name VALUE`, `NAME=VALUE`, a header's `Name: VALUE` and JSON's `"name": VALUE`. */
const NAME = /(?<![\w.-])(?:(-[\w.-]+) +(?!-)|([\w.-]+)\\?["']? *[=:] *)/g;

/** For text that is only read, such as a message. Text that is used again hides only an issued key. */
export function hideKey(text: string, key: string | undefined, mark = HIDDEN): string {
  return key && key.length >= SHORTEST_SECRET ? text.replaceAll(key, mark) : text;
}

export function isIssuedKey(key: string | undefined): key is string {
  return key !== undefined && key.length >= SHORTEST_ISSUED_KEY;
}

/** True of `api_key`, `--token` and `authToken`, but not of `max_tokens`. */
export function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[^A-Za-z0-9]+/g, "_");
  return SECRET_WORD.test(words.toLowerCase());
}

/** Hides an address's credentials and query, a value under a secret's name, and what looks like a key. */
export function hideSecrets(text: string): string {
  return hideNamed(
    text
      .replace(/(?<=:\/\/)[^\s/"']+(?=@)/g, HIDDEN)
      .replace(/(:\/\/[^\s?"']+\?)[^\s"']+/g, `$1${HIDDEN}`)
      .replace(/(?<=\s(?:-u|--user)[ =]["']?)[^\s"':]*:[^\s"']+/g, HIDDEN),
  ).replace(SECRET_VALUE, HIDDEN);
}

function hideNamed(text: string): string {
  const valueAt = new RegExp(VALUE, "y");
  let [kept, from] = ["", 0];
  for (const { 0: lead, 1: flag, 2: name, index } of text.matchAll(NAME)) {
    if (index < from || !isSecretName(flag ?? name ?? "")) continue;
    const start = (valueAt.lastIndex = index + lead.length);
    const value = valueAt.exec(text)?.[0];
    // The name of a variable gives nothing away, and lets the command be run again as it stands.
    if (!value || /^(Bearer +|Basic +)?"?\$(\w+|\{\w+\})"?$/.test(value)) continue;
    kept += text.slice(from, start) + HIDDEN;
    from = start + value.length;
  }
  return kept + text.slice(from);
}
