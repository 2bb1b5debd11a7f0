import { NO_MATCH, type PrivateMatch } from './match.js'
import { isPlaceholderLogin, isPlaceholderToken, looksGenerated } from './placeholders.js'
import { lintSecrets } from './secretlint.js'

const token = (pattern: string): RegExp => new RegExp(`(?<![A-Za-z0-9])(?:${pattern})(?![\\w-])`, 'g')

/** What gets into training data, and secretlint's rules lack. */
const MORE_RULES: [kind: string, pattern: RegExp][] = [
  ['a Hugging Face token', token('(?:hf|api_org)_[A-Za-z0-9]{34}')],
  ['a Google API key', token('AIza[\\w-]{35}')],
  ['an AWS key id', token('AKIA[A-Z0-9]{16}')],
  ['a GitLab token', token('glpat-[\\w-]{20,}')],
  ['a Stripe key', token('[sr]k_live_[A-Za-z0-9]{24,}')],
  [
    "a model provider's key",
    token(
      'sk-(?:proj|ant|or)-[\\w-]{40,}|sk-[A-Za-z0-9]{32,}|gsk_[A-Za-z0-9]{52}|xai-[A-Za-z0-9]{80}|nvapi-[\\w-]{60,}',
    ),
  ],
  ['a password in a URL', /\b[a-z][a-z0-9+]{1,20}:\/\/[^\s:/@]{0,100}:[^\s/?#"]{4,200}@[\w.-]{1,200}/g],
  // Also one that is cut off, or has headers.
  [
    'a private key',
    /-----BEGIN [A-Z ]{0,12}PRIVATE KEY[A-Z ]{0,6}-----[^]{0,200}?(?:[A-Za-z0-9+/=]{40,}\s+[A-Za-z0-9+/=]{20}|[A-Za-z0-9+/=]{64})[A-Za-z0-9+/=]*(?:\s+[A-Za-z0-9+/=]{40,})*/g,
  ],
]

/** Nearly every credential has so many characters in a row that are ASCII and no space. */
const LONG_RUN = 26
/** The others are an AWS key id, and a login in a short URL. */
const SHORT_RUN = 16
/** Enough for the name before a key, and the lines that frame a private one. */
const CONTEXT = 200

/** A login, or the form of a key, which may by chance have few digits or none. */
const TELLING = /:\/\/[^/]*@|AKIA|AIza|xox.-|glpat-|[a-z][_-][A-Za-z0-9]{24}|^\W?[A-Za-z0-9+/]{40}\W{0,2}$/

const isVisibleAscii = (unit: number): boolean => (unit - 0x21) >>> 0 < 0x5e

/** The rules read far slower than files are read, so they get only the places where a credential could stand. */
function suspectStretches(text: string): [from: number, to: number][] | undefined {
  if (text.length < SHORT_RUN) return undefined
  let stretches: [number, number][] | undefined
  const shortest = text.includes('@') || text.includes('KIA') ? SHORT_RUN : LONG_RUN
  // From the far end of each window, so that most characters are never looked at.
  for (let last = shortest - 1; last < text.length;) {
    let from = last
    while (from >= 0 && isVisibleAscii(text.charCodeAt(from))) from--
    let to = from++
    if (last - to >= shortest) {
      for (to = last; to < text.length && isVisibleAscii(text.charCodeAt(to));) to++
      if (looksGenerated(text, from, to) || TELLING.test(text.slice(from, to))) {
        const open = (stretches ??= []).at(-1)
        if (open && from - CONTEXT <= open[1]) open[1] = to + CONTEXT
        else stretches.push([Math.max(0, from - CONTEXT), to + CONTEXT])
      }
    }
    last = to + shortest
  }
  return stretches
}

/** Keys, tokens and passwords, in the order of the text. */
export function findSecrets(text: string): readonly PrivateMatch[] {
  const stretches = suspectStretches(text)
  if (!stretches) return NO_MATCH
  return stretches.flatMap(([start, end]) => {
    // The rules pass over a token that follows a letter, be it a Chinese one or the n of an escaped line break.
    const content = text.slice(start, end).replace(/\\[nrt]|[^\0-\x7f]/g, (found) => ' '.repeat(found.length))
    const own = MORE_RULES.filter(([, pattern]) => content.search(pattern) !== -1).flatMap(([kind, pattern]) =>
      [...content.matchAll(pattern)].map(({ index, 0: { length } }) => ({ kind, from: index, to: index + length })),
    )
    return [...lintSecrets(content), ...own]
      .filter(({ from, to }) => !isPlaceholder(content.slice(from, to)))
      .map(({ kind, from, to }) => ({ kind, from: start + from, to: start + to }))
      .sort((a, b) => a.from - b.from)
  })
}

const NAMES_A_SECRET = /secret|authtoken/i

/** Some keys are known only by the name before them, which in an object is no part of their text. */
export function findSecretsUnder(name: unknown, text: string): readonly PrivateMatch[] {
  if (typeof name !== 'string' || text.length < LONG_RUN || text.length > CONTEXT || !NAMES_A_SECRET.test(name))
    return findSecrets(text)
  const skipped = name.length + 1
  return findSecrets(`${name}=${text}`).map(({ kind, from, to }) => ({
    kind,
    from: Math.max(0, from - skipped),
    to: to - skipped,
  }))
}

function isPlaceholder(found: string): boolean {
  return isPlaceholderLogin(found) ?? isPlaceholderToken(found)
}
