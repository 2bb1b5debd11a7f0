import { isUtf8 } from 'node:buffer'

/** What Windows-1252 shows for the bytes 0x80 to 0x9F. Latin-1 shows them as themselves. */
const HIGH = '€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ'
const TAIL = `[\u0080-\u00bf${HIGH}]`
const RUN = new RegExp(`(?:[\u00c2-\u00df]${TAIL}|[\u00e0-\u00ef]${TAIL}{2}|[\u00f0-\u00f4]${TAIL}{3})+`, 'g')

/** What may follow a word in sound text. */
const CLOSING = /^.[\u00a0\u00ad»«›”“’‘…—–®™°²³¹·•†]+$/

/**
 * The first place where UTF-8 was read as Windows-1252, and what it should be. Sound text also forms such sequences,
 * as `Spaß“`, `café…”` and `IRMÃ»` do, so a single one counts only if it has no innocent reading.
 */
export function findMojibake(text: string): { index: number; meant: string } | undefined {
  RUN.lastIndex = 0
  for (let match = RUN.exec(text); match; match = RUN.exec(text)) {
    const [run] = match
    const bytes = Buffer.from(
      Array.from(run, (character) =>
        HIGH.includes(character) ? 0x80 + HIGH.indexOf(character) : character.charCodeAt(0),
      ),
    )
    if (!isUtf8(bytes)) continue
    const meant = bytes.toString()
    if (
      Array.from(meant).length > 1 ||
      isTelltale(run, text[match.index - 1] ?? '', text[match.index + run.length] ?? '')
    )
      return { index: match.index, meant }
  }
  return undefined
}

function isTelltale(run: string, before: string, after: string): boolean {
  if (/^(â[€‚„†ˆ\u0080-\u0088]|ðŸ|ð\u009f|ï[»¿¸])/.test(run)) return true
  if (/[\u0080-\u009f]/.test(run)) return true
  // A word of one character, as Korean has many. Sound words end in such letters, as `píš“` does, but start with none.
  if (run.length > 2) return !/[\p{L}\p{M}]/u.test(before) && !CLOSING.test(run)
  if (/^[ÂÃ]/.test(run))
    return !(CLOSING.test(run) && /\p{Lu}/u.test(before) && run.startsWith('Ã') && !/\p{L}/u.test(after))
  // Latin Extended: a capital in the middle of a word in lower case, or a sign after a word's first letter.
  return /^[ÄÅÆÈ]/.test(run) && (/\p{Ll}/u.test(before) || (/^.[¡°¼¾‡›º»Ÿ]$/.test(run) && /\p{Ll}/u.test(after)))
}
