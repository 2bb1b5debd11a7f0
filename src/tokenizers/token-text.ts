import { strip } from '../core/text.js'
import { allAddedTokens } from './added-tokens.js'
import { encodeTexts } from './encode.js'
import { stepsOf } from './files/tokenizer-json.js'
import { Pieces, specialIdsOf } from './pieces.js'
import { definitionOf, partsOf, type LoadedTokenizer } from './tokenizer.js'

/** Ids as bytes. `starts` has where each token starts, and then the length. */
export interface Spelled {
  bytes: Buffer
  starts: Uint32Array
}

const MOST_IDS = 2 ** 22
const SPACE = Buffer.from(' ')
const PROBE = "It's  12,345.6 (a_b)\n\n\tx = Y-z;   end"
const [UNTRIED, KEPT, ALTERED] = [0, 1, 2]

/** Brings ids and text to the same bytes, so that neither a normaliser nor the cut into tokens makes a difference. */
export class TokenText {
  /** The special tokens that none of the texts spelled, which therefore stand only between them. */
  readonly separators: Set<number>
  readonly #pieces: Pieces
  readonly #byId: (Buffer | undefined)[] = []
  readonly #broken = new Set<number>()
  readonly #characters = new Uint8Array(0x110000)
  /** Finds what only the engine can spell. Null where that holds for all text. */
  #needsEngine: ((text: string) => boolean) | null | undefined

  constructor(readonly tokenizer: LoadedTokenizer) {
    this.#pieces = new Pieces(tokenizer)
    this.separators = specialIdsOf(tokenizer)
    this.separators.delete(tokenizer.special.unk === tokenizer.special.eos ? -1 : tokenizer.special.unk!)
  }

  /** A tokenizer that was given as an object does not tell the bytes of a token that is part of a character. */
  get losesSplitCharacters(): boolean {
    return this.#broken.size > 0
  }

  async ofIds(ids: ArrayLike<number>): Promise<Spelled> {
    const byId = this.#byId
    const starts = new Uint32Array(ids.length + 1)
    for (let i = 0; i < ids.length; i++)
      starts[i + 1] = starts[i]! + (byId[ids[i]!] ?? (await this.#learn(ids[i]!))).length
    if (this.losesSplitCharacters) return this.#withRunsDecoded(ids)
    const bytes = Buffer.allocUnsafe(starts[ids.length]!)
    for (let i = 0, at = 0; i < ids.length; i++) {
      const own = byId[ids[i]!] ?? this.#pieces.bytes(ids[i]!)
      for (let j = 0; j < own.length; j++) bytes[at++] = own[j]!
    }
    return { bytes, starts }
  }

  /** What each text's ids would spell, less the whitespace at its ends. Most text is known to spell itself. */
  async ofTexts(given: readonly string[]): Promise<Buffer[]> {
    const texts = given.map((text) => strip(text).replace(/\p{Cs}/gu, '\ufffd'))
    const needsEngine = this.#needsEngine === undefined ? await this.#examine() : this.#needsEngine
    if (needsEngine) await this.#tryCharacters(texts)
    const hard = texts.map((text) => !needsEngine || needsEngine(text))
    const spelled = (await this.#byEngine(texts.filter((_, i) => hard[i]))).reverse()
    return texts.map((text, i) => (hard[i] ? spelled.pop()! : Buffer.from(text)))
  }

  /** A run of such tokens is decoded together, and its text goes to the last. A character that an end splits is left out. */
  async #withRunsDecoded(ids: ArrayLike<number>): Promise<Spelled> {
    const [starts, parts]: [Uint32Array, Buffer[]] = [new Uint32Array(ids.length + 1), []]
    let run: number[] = []
    for (let i = 0; i < ids.length; i++) {
      let own = this.#byId[ids[i]!] ?? this.#pieces.bytes(ids[i]!)
      if (this.#broken.has(ids[i]!)) {
        run.push(ids[i]!)
        const text = this.#broken.has(ids[i + 1]!) ? '' : await this.tokenizer.decode(run)
        own = Buffer.from(
          text.replace(run.length > i ? /^\ufffd+/ : /^/, '').replace(i === ids.length - 1 ? /\ufffd+$/ : /$/, ''),
        )
      }
      if (!this.#broken.has(ids[i + 1]!)) run = []
      parts.push(own)
      starts[i + 1] = starts[i]! + own.length
    }
    return { bytes: Buffer.concat(parts), starts }
  }

  async #learn(id: number): Promise<Buffer> {
    await this.#pieces.learn([id])
    let bytes = this.#pieces.bytes(id)
    if (!Number.isInteger(id) || id < 0 || id >= MOST_IDS) return bytes
    const definition = definitionOf(this.tokenizer)
    if (!definition && bytes.includes('\ufffd')) this.#broken.add(id)
    // Such vocabularies write no spaces, and mark where words go on or end instead.
    const { continuing_subword_prefix: prefix, end_of_word_suffix: suffix } = definition?.model ?? {}
    const token = this.tokenizer.idToToken(id) ?? ''
    if (prefix && !token.startsWith(prefix)) bytes = Buffer.concat([SPACE, bytes])
    if (suffix && token.endsWith(suffix)) bytes = Buffer.concat([bytes, SPACE])
    while (this.#byId.length < id) this.#byId.push(undefined)
    return (this.#byId[id] = bytes)
  }

  async #byEngine(texts: string[]): Promise<Buffer[]> {
    const spelled: Buffer[] = []
    for (const ids of await encodeTexts(this.tokenizer, texts, { fast: true })) {
      for (let i = 0; i < ids.length; i++) this.separators.delete(ids[i]!)
      spelled.push(Buffer.from(strip((await this.ofIds(ids)).bytes.toString())))
    }
    return spelled
  }

  async #examine(): Promise<((text: string) => boolean) | null> {
    const { files } = partsOf(this.tokenizer)
    const steps = stepsOf(files?.file.definition.normalizer)
    const isByCharacter = ({ type, pattern }: Record<string, unknown>): boolean =>
      ['NFC', 'NFKC', 'Prepend', 'ByteLevel'].includes(type as string) ||
      (type === 'Replace' && (pattern as { String?: string }).String?.length === 1)
    if (!files || !steps.every(isByCharacter) || String(await this.#byEngine([PROBE])) !== PROBE)
      return (this.#needsEngine = null)
    const composes = steps.some(({ type }) => String(type).startsWith('NF'))
    const added = allAddedTokens(files).flatMap(({ content }) => content.trim().replace(/[^\w\s]/g, escape) || [])
    const hasAdded = added.length > 0 ? new RegExp(added.join('|')) : undefined
    return (this.#needsEngine = (text) =>
      this.#charactersOf(text, ALTERED).length > 0 ||
      hasAdded?.test(text) === true ||
      (composes && text.normalize() !== text))
  }

  async #tryCharacters(texts: string[]): Promise<void> {
    const untried = [...new Set(texts.flatMap((text) => this.#charactersOf(text, UNTRIED)))]
    const probes = untried.map((point) => `.${String.fromCodePoint(point)}.`)
    for (const [i, bytes] of (await this.#byEngine(probes)).entries())
      this.#characters[untried[i]!] = String(bytes) === probes[i] ? KEPT : ALTERED
  }

  #charactersOf(text: string, state: number): number[] {
    const [states, found] = [this.#characters, new Set<number>()]
    for (let i = 0; i < text.length; i++) {
      let point = text.charCodeAt(i)
      if (point >> 10 === 0x36) point = text.codePointAt(i++)!
      if (states[point] === state) found.add(point)
    }
    return [...found]
  }
}

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}
