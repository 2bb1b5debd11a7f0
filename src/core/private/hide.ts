// Keeps secrets and personal data out of all that is shown. A hidden text keeps its length, and so its indexes.
import type { PrivateMatch } from './match.js'
import { findPersonalData } from './personal.js'
import { looksGenerated } from './placeholders.js'
import { findSecrets } from './secrets.js'

export const HIDDEN = '•'

/** Lines of base64. In an excerpt they may be the middle of a private key, whose first line is out of sight. */
const KEY_LINES = /(?<![A-Za-z0-9+/=])(?:[A-Za-z0-9+/=]{60,}(?:\s|\\[nr]){0,12})+[A-Za-z0-9+/=]*/g
/** What a length limit leaves of a key is no match any more. */
const CUT_KEY =
  /\b(?:gh[pousr]_|github_pat_|hf_|sk-|[sr]k_live_|xox[a-z]-|npm_|glpat-|gsk_|AIza|AKIA)(?=[a-z_-]{0,20}[A-Z\d])[\w-]{4,}/g

/** What is not to be shown: more than is reported. */
export function findPrivate(text: string): PrivateMatch[] {
  const lines = [...text.matchAll(KEY_LINES)].filter(
    ([found]) => /[A-Z]/.test(found) && /[a-z]/.test(found) && looksGenerated(found),
  )
  const parts = [...lines, ...text.matchAll(CUT_KEY)].map(({ index, 0: { length } }) => ({
    kind: 'a part of a key',
    from: index,
    to: index + length,
  }))
  return [...findSecrets(text), ...findPersonalData(text), ...parts]
}

export function hidePrivate(text: string): string {
  return cover(text, findPrivate(text))
}

/** How far outside a slice a match is looked for that reaches into it. */
const REACH = 400

/** `text.slice(from, to)`, with a match hidden also where the slice holds only a part of it. */
export function hiddenSlice(text: string, from: number, to: number): string {
  const start = Math.max(0, from - REACH)
  return hidePrivate(text.slice(start, to + REACH)).slice(from - start, to - start)
}

const FRAGMENT = 6
/** A short excerpt, or a token with its id before it. */
const QUOTED = /(?:\b\d+ )?"((?:[^"\\]|\\.)*)"/g

/**
 * Hides what `shown` has of the matches in the strings of `source`, where it is no match itself any more: cut short, in another case,
 * or split into tokens.
 */
export function hideFragments(shown: Record<string, string>, source: unknown): Record<string, string> {
  const matches = textsIn(source).flatMap((text) => findPrivate(text).map(({ from, to }) => bare(text.slice(from, to))))
  if (matches.length === 0) return shown
  const all = matches.join(' ')
  const isPart = (text: string): boolean => bare(text) !== '' && all.includes(bare(text))
  function hide(whole: string): string {
    const text = whole.replace(QUOTED, (found, inside: string) => (isPart(inside) ? `"${HIDDEN}"` : found))
    const places = [...text.matchAll(/[a-z0-9]/gi)].map(({ index }) => index)
    const letters = bare(text)
    const starts = [...places.keys()].filter(
      (i) => i + FRAGMENT <= places.length && all.includes(letters.slice(i, i + FRAGMENT)),
    )
    const covered = new Set(starts.flatMap((i) => places.slice(i, i + FRAGMENT)))
    return text.replace(/[a-z0-9]/gi, (letter, at: number) => (covered.has(at) ? HIDDEN : letter))
  }
  return Object.fromEntries(Object.entries(shown).map(([label, text]) => [label, hide(text)]))
}

/** Each after its name, by which some keys are known. A user's batch may refer to itself. */
function textsIn(source: unknown): string[] {
  const seen = new Set([source])
  for (const value of seen) {
    if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) continue
    if (Array.isArray(value)) for (const item of value) seen.add(typeof item === 'number' ? '' : item)
    else
      for (const [name, inner] of Object.entries(value))
        seen.add(typeof inner === 'string' ? `${name}= ${inner}` : inner)
  }
  return [...seen].filter((value) => typeof value === 'string')
}

function bare(text: string): string {
  return text.replace(/[^a-z0-9]/gi, '').toLowerCase()
}

function cover(text: string, matches: PrivateMatch[]): string {
  let [shown, done] = ['', 0]
  for (const { from, to } of matches.sort((a, b) => a.from - b.from)) {
    if (to <= done) continue
    shown += text.slice(done, Math.max(done, from)) + HIDDEN.repeat(to - Math.max(done, from))
    done = to
  }
  return shown + text.slice(done)
}
