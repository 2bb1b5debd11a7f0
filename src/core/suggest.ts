import { distance } from 'fastest-levenshtein'

const LONGEST = 100

/** So that `max_length` is `maxLength`. */
function bare(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '')
}

/** The known name that a mistyped one is most like, if any is near enough. Two exchanged letters are two edits. */
export function nearestName(given: string, known: Iterable<string>): string | undefined {
  if (given.length > LONGEST) return undefined
  const typed = bare(given)
  let [nearest, most]: [string | undefined, number] = [undefined, Math.max(2, typed.length / 4)]
  for (const name of known) {
    if (name === given || name.length > LONGEST) continue
    const edits = distance(typed, bare(name))
    if (edits <= most && 2 * edits <= Math.min(typed.length, bare(name).length)) [nearest, most] = [name, edits - 1]
  }
  return nearest
}

/** A sentence to put after another, or nothing. For names of ours: those in users' data go into evidence. */
export function didYouMean(given: string, known: Iterable<string>): string {
  const nearest = nearestName(given, known)
  return nearest === undefined ? '' : ` Did you mean ${nearest}?`
}
