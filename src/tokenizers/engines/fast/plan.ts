import { isRecord } from '../../../core/values.js'
import {
  ASCII_CONTRACTION,
  CONTRACTION,
  GPT2_PATTERN,
  LEAD,
  patternByCase,
  SPACES,
  SYMBOLS,
} from '../../files/encodings.js'
import { stepsOf, type Definition } from '../../files/tokenizer-json.js'

/** How text is cut into the pieces that are merged apart. */
export type Cutting =
  | { by: 'gpt2'; digits: 'joined' | 'each' | 'runs' }
  /** Llama 3's and Qwen's too. `wholeEnd`: whitespace that ends the text is one piece. */
  | { by: 'cl100k'; digits: number; marks: boolean; wholeEnd: boolean }
  | { by: 'o200k'; digits: number; contractions: boolean }
  /** SentencePiece: before spaces, `always` or where no merge reaches across. */
  | { by: 'spaces'; always: boolean }

/** A configuration that the fast engine knows exactly. */
export interface Plan {
  cutting: Cutting
  nfc: boolean
  /** Which stretches between added tokens get a space in front. `first` and `bare` skip one that has a space already. */
  prefix: 'none' | 'first' | 'bare' | 'every'
  /** The normaliser writes spaces as `▁`, which changes how added tokens match. */
  rewritesSpaces: boolean
  /** The decoder drops one space from the start. */
  strips: boolean
  ignoreMerges: boolean
  /** The post-processor takes the spaces at a token's ends out of its offsets. */
  trims: false | 'always' | 'but for a first space'
  /** A document that holds one of these goes to the reference engine. */
  unknown: string[]
}

type Step = Record<string, unknown>

export const META_SPACE = '▁'

/** The split patterns that a scanner reproduces, each in the spellings that are in use. */
function knownPatterns(): Map<string, Cutting> {
  const { raw } = String
  const gpt2: Cutting = { by: 'gpt2', digits: 'joined' }
  const known = new Map<string, Cutting>([
    [GPT2_PATTERN, gpt2],
    [raw`'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+|${SYMBOLS}|\s++\z|\s+(?!\S)|\s`, gpt2],
  ])
  for (const digits of [1, 3]) {
    const number = digits === 1 ? raw`\p{N}` : raw`\p{N}{1,3}`
    const plain = { by: 'cl100k', digits, marks: false, wholeEnd: false } as const
    const start = raw`${CONTRACTION}|${LEAD}\p{L}+|${number}|${SYMBOLS}[\r\n]*`
    known.set(`${start}|${SPACES}`, plain)
    known.set(raw`${start}|\s++\z|\s*[\r\n]|\s+(?!\S)|\s`, { ...plain, wholeEnd: true })
    const withMarks = raw`${CONTRACTION}|${LEAD}[\p{L}\p{M}]+|${number}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|${SPACES}`
    known.set(withMarks, { ...plain, marks: true })
    for (const ending of ['', `${CONTRACTION}?`]) {
      known.set(patternByCase(ending, number), {
        by: 'o200k',
        digits,
        contractions: ending !== '',
      })
    }
  }
  return known
}

/** Undefined for anything else, which stays with the reference engine. */
export function planFor({ model, ...definition }: Definition): Plan | undefined {
  const { type = 'BPE', ignore_merges: ignoreMerges = false } = model as Step
  const isPlainBpe = type === 'BPE' && Array.isArray(model.merges) && isRecord(model.vocab)
  if (!isPlainBpe || model.dropout || model.continuing_subword_prefix || model.end_of_word_suffix) return undefined
  if (!stepsOf(definition.post_processor).every(keepsIds)) return undefined
  const steps = [definition.normalizer, definition.pre_tokenizer, definition.decoder].map(stepsOf) as [
    Step[],
    Step[],
    Step[],
  ]
  const found = model.byte_fallback ? (ignoreMerges ? undefined : sentencePiece(...steps)) : byteLevel(...steps)
  const defaults = { nfc: false, prefix: 'none', rewritesSpaces: false, strips: false } as const
  const [trimmer, another] = stepsOf(definition.post_processor).filter((step) => step.trim_offsets)
  if (another || (trimmer && model.byte_fallback)) return undefined
  const trims = trimmer ? (trimmer.add_prefix_space ? 'but for a first space' : 'always') : false
  return found && { ...defaults, ignoreMerges: ignoreMerges === true, trims, ...found }
}

/** A template applies without special tokens too, and may name the text twice or not at all. */
function keepsIds({ single }: Step): boolean {
  if (!Array.isArray(single)) return true
  return single.flatMap((part: { Sequence?: { id: string } }) => part.Sequence?.id ?? []).join() === 'A'
}

type Found = Pick<Plan, 'cutting' | 'unknown'> & Partial<Plan>

function patternOf(step: Step | undefined, kind: 'String' | 'Regex'): string | undefined {
  const pattern = isRecord(step?.pattern) ? step.pattern[kind] : undefined
  return typeof pattern === 'string' && pattern !== '' ? pattern : undefined
}

function byteLevel(normalizers: Step[], cutters: Step[], decoders: Step[]): Found | undefined {
  if (normalizers.some(({ type }) => type !== 'NFC') || decoders.map(({ type }) => type).join() !== 'ByteLevel')
    return undefined
  const last = cutters.at(-1)
  if (last?.type !== 'ByteLevel' || last.add_prefix_space !== false) return undefined
  // A first split at a fixed text does nothing to a document without that text.
  const marker = cutters[0]!.type === 'Split' && !cutters[0]!.invert ? patternOf(cutters[0], 'String') : undefined
  const [step, ...more] = cutters.slice(marker ? 1 : 0, -1)
  const unknown = marker ? [marker] : []
  let cutting: Cutting | undefined
  if (last.use_regex !== false) {
    if (!step) cutting = { by: 'gpt2', digits: 'joined' }
    else if (step.type === 'Digits') cutting = { by: 'gpt2', digits: step.individual_digits ? 'each' : 'runs' }
  } else if (step?.type === 'Split' && step.behavior === (step.invert ? 'Removed' : 'Isolated')) {
    const pattern = patternOf(step, 'Regex') ?? ''
    cutting = knownPatterns().get(pattern.replaceAll(ASCII_CONTRACTION, CONTRACTION))
    if (pattern.includes(ASCII_CONTRACTION)) unknown.push('\u017f')
  }
  return more.length > 0 ? undefined : cutting && { cutting, nfc: normalizers.length > 0, unknown }
}

function sentencePiece(normalizers: Step[], cutters: Step[], decoders: Step[]): Found | undefined {
  const replaces = (step: Step | undefined, from: string, to: string): boolean =>
    step?.type === 'Replace' && patternOf(step, 'String') === from && step.content === to
  const [replace, bytes, fuse, strip, ...more] = decoders
  if (!replaces(replace, META_SPACE, ' ') || bytes?.type !== 'ByteFallback' || fuse?.type !== 'Fuse' || more.length > 0)
    return undefined
  if (strip && !(strip.type === 'Strip' && strip.content === ' ' && strip.start === 1 && strip.stop === 0))
    return undefined
  const shared = { strips: strip !== undefined, unknown: [META_SPACE] }

  const [cutter] = cutters
  if (cutters.length > 1) return undefined
  if (normalizers.length === 0) {
    if (cutter?.type !== 'Metaspace' || cutter.replacement !== META_SPACE || 'add_prefix_space' in cutter)
      return undefined
    const prefixes: Record<string, Plan['prefix']> = { first: 'first', always: 'bare', never: 'none' }
    const prefix = prefixes[String(cutter.prepend_scheme)]
    return prefix && { ...shared, prefix, cutting: { by: 'spaces', always: cutter.split !== false } }
  }
  const prepends =
    normalizers.length === 2 && normalizers[0]!.type === 'Prepend' && normalizers[0]!.prepend === META_SPACE
  if (!replaces(normalizers.at(-1), ' ', META_SPACE) || normalizers.length > (prepends ? 2 : 1)) return undefined
  // Gemma splits at spaces, of which its normaliser has left none.
  if (cutter && !(cutter.type === 'Split' && !cutter.invert && patternOf(cutter, 'String') === ' ')) return undefined
  return {
    ...shared,
    prefix: prepends ? 'every' : 'none',
    rewritesSpaces: true,
    cutting: { by: 'spaces', always: false },
  }
}
