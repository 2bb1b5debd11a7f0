import { literal, replace, type Step } from './conversion.js'
import { Damage } from './protobuf.js'

/** What SentencePiece replaces before it encodes. At each place, the longest rule that matches is used. */
export type Rules = ReadonlyMap<string, string>

// Unassigned code points that end a grapheme, and that nothing composes across.
const BETWEEN_RULES = '\ufff0'
const WITHIN_RULE = '\ufff1'

/** Far more than the largest built-in map needs. A damaged trie can loop. */
const MOST_NODES = 5_000_000
/** Each costs a pass over the text. The maps that fold case need 37. */
const MOST_EXCEPTIONS = 64

/** A charsmap is the size of a double-array trie, the trie, and the replacements, each ended by a zero. */
export function readRules(charsmap: Buffer): Rules {
  const size = charsmap.length > 4 ? charsmap.readUInt32LE() : 0
  if (size === 0 || size % 4 !== 0 || size >= charsmap.length - 4) throw new Damage('its charsmap has a wrong size')
  const units = Uint32Array.from({ length: size / 4 }, (_, i) => charsmap.readUInt32LE(4 + 4 * i))
  const baseOf = (node: number): number => node ^ ((units[node]! >>> 10) << ((units[node]! & 512) >>> 6))
  // A child lies at its parent's base XOR its own label, so one pass finds the children of every base.
  const children = new Map<number, number[]>()
  for (const [node, unit] of units.entries()) {
    if (unit >>> 31 || (unit & 255) === 0) continue
    const base = node ^ (unit & 255)
    children.set(base, [...(children.get(base) ?? []), node])
  }

  const rules = new Map<string, string>()
  const key = Buffer.alloc(256)
  let visited = 0
  function visit(parent: number, depth: number): void {
    if (depth >= key.length || ++visited > MOST_NODES) throw new Damage('its charsmap has a loop')
    for (const node of children.get(baseOf(parent)) ?? []) {
      key[depth] = units[node]! & 255
      if (units[node]! & 256) {
        const start = 4 + size + ((units[baseOf(node)] ?? -1) & 0x7fff_ffff)
        const end = charsmap.indexOf(0, start)
        if (end === -1) throw new Damage('its charsmap points outside itself')
        rules.set(key.toString('utf8', 0, depth + 1), charsmap.toString('utf8', start, end))
      }
      visit(node, depth + 1)
    }
  }
  visit(0, 0)
  return rules
}

/**
 * Normalizers that apply the rules as SentencePiece does, or undefined if there are none that do.
 *
 * The engine's `Precompiled` goes by graphemes, so it drops some accents and leaves others uncomposed. It is right for
 * a lone character, though, and the longer rules of the built-in maps mostly compose. So we mark where each rule ends,
 * map the characters one by one, and let NFC compose between the marks. The few rules for which that
 * would be wrong are applied first, by name.
 */
export function normalizersFor(charsmap: Buffer, rules: Rules): Step[] | undefined {
  const mapEach = (text: string): string => Array.from(text, (each) => rules.get(each) ?? each).join('')
  const longer = [...rules.keys()].filter((key) => key.length > (key.codePointAt(0)! > 0xffff ? 2 : 1))
  const mapCharacters = [
    replace(`(?<=[^${BETWEEN_RULES}])(?=[^ -~${BETWEEN_RULES}])`, WITHIN_RULE),
    { type: 'Precompiled', precompiled_charsmap: charsmap.toString('base64') },
    replace(WITHIN_RULE, ''),
  ]
  if (longer.length === 0) return mapCharacters

  const exceptions = new Map<string, string[]>()
  for (const [key, value] of rules) {
    if (mapEach(key).normalize('NFC') === value) continue
    if (mapEach(value).normalize('NFC') !== value || exceptions.size > MOST_EXCEPTIONS) return undefined
    if (!exceptions.has(value)) exceptions.set(value, [])
    exceptions.get(value)!.push(key)
  }
  // NFC also changes some lone characters, so the map must be one that has changed them already.
  if (!['\u212b', '\u0958', '\uf900'].every((character) => rules.has(character))) return undefined
  const seconds = new Set(longer.map((key) => Array.from(key)[1]!))
  const oneRule = `(?=.[${literal([...seconds].join(''))}])${longestOf(longer)}|[\\s\\S]`
  return [
    replace(`(?:[ -~]+(?=[ -~]))?(?:${oneRule})\\K`, BETWEEN_RULES),
    ...Array.from(exceptions, ([value, keys]) =>
      replace(`(?<![^ -~${BETWEEN_RULES}])${longestOf(keys)}(?=${BETWEEN_RULES})`, value),
    ),
    ...mapCharacters,
    { type: 'NFC' },
    replace(BETWEEN_RULES, ''),
  ]
}

/** A regular expression for the longest of these texts. Characters that can go on alike share a class. */
function longestOf(texts: string[]): string {
  const rests = new Map<string, string[]>()
  for (const text of texts) {
    const [first] = text
    if (first === undefined) continue
    if (!rests.has(first)) rests.set(first, [])
    rests.get(first)!.push(text.slice(first.length))
  }
  if (rests.size === 0) return ''
  const classes = new Map<string, string>()
  for (const [first, rest] of rests) {
    const tail = longestOf(rest)
    classes.set(tail, (classes.get(tail) ?? '') + first)
  }
  const branches = Array.from(classes, ([tail, firsts]) => `[${firsts.replaceAll(/\p{ASCII}+/gu, literal)}]${tail}`)
  return `(?:${branches.join('|')})${texts.includes('') ? '?' : ''}`
}
