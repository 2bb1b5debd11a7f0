import { SentenceModel } from '../../benchmarks/onnx/sentence-model.js'
import { POOLINGS, type Neighbor, type Pooling } from '../../benchmarks/onnx/sentence-protocol.js'
import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import { checkOptions, either, is, oneOf, required, rule } from '../../core/options.js'
import { toPath } from '../../io/paths.js'

export interface EmbeddingOptions {
  /** A sentence model for transformers.js: its name on the Hub, an `hf://` address, a folder or an .onnx file. */
  model: string | URL
  /** The least cosine of two texts that may say the same. Default: 0.7, or more where unrelated texts are alike. */
  similarity?: number
  /** Default: what the model states, or else `mean`. */
  pooling?: Pooling
}

/** A sentence model, such as `Xenova/all-MiniLM-L6-v2`. */
export type Embeddings = string | URL | EmbeddingOptions

export const EMBEDDINGS_RULE = either(
  rule("a model's name or folder", (value) => is.path.accepts(value)),
  rule('{ model }', (value) => is.object.accepts(value)),
)

/** Every pair is compared, so time grows with the square of this. */
const MOST_HELD = 100_000
const USUAL_SIMILARITY = 0.7
/** The least similarity is at least this part of the way from that of unrelated texts to 1. */
const ABOVE_BACKGROUND = 0.6
const MOST_NEIGHBORS = 20
const TEXTS_AT_ONCE = 128

/** Holds some texts as vectors, and finds the ones that are like others. */
export class NeighborSearch {
  /** The least similarity that counts. It is known once texts are held. */
  least = USUAL_SIMILARITY
  private readonly options: EmbeddingOptions
  private model: SentenceModel | undefined
  private held = 0
  private searched = 0
  private unread = 0

  constructor(
    caller: string,
    embeddings: Embeddings,
    private readonly context: RunContext,
  ) {
    this.options = is.path.accepts(embeddings) ? { model: embeddings as string } : (embeddings as EmbeddingOptions)
    checkOptions(`${caller}, in embeddings`, this.options, {
      model: required(is.path),
      similarity: rule('a number above 0 and under 1', (value) => typeof value === 'number' && value > 0 && value < 1),
      pooling: oneOf(...POOLINGS),
    })
  }

  /** Call it before the data is read, so that a missing package or model shows at once. */
  async start(): Promise<void> {
    const { progress, signal } = this.context
    progress.stage = 'loading the sentence model'
    this.model = new SentenceModel(toPath(this.options.model), signal)
    try {
      await this.model.load(this.options.pooling)
    } catch (error) {
      await this.stop()
      throw error
    }
    progress.stage = undefined
  }

  refuseOver(count: number, what: string): void {
    if (count <= MOST_HELD) return
    throw new InputError(`embeddings holds up to ${figure(MOST_HELD)} texts, and ${what} has more.`, {
      fix: 'Check a part at a time, with filter, take or sample, or leave embeddings out.',
    })
  }

  async hold(texts: readonly string[], what: string): Promise<void> {
    if (texts.length === 0)
      throw new InputError(`embeddings compares sentences, and no row of ${what} has one.`, {
        fix: 'Name the column that holds the text in by, or leave embeddings out.',
      })
    for (; this.held < texts.length; this.held = Math.min(texts.length, this.held + TEXTS_AT_ONCE)) {
      this.show('embedding', this.held, texts.length)
      this.unread += await this.model!.ask('hold', texts.slice(this.held, this.held + TEXTS_AT_ONCE))
    }
    if (this.unread > this.held / 2)
      throw new InputError(`The sentence model cannot read the script of most texts of ${what}.`, {
        fix: 'Name a model that was trained on their language, or leave embeddings out.',
      })
    const background = await this.model!.ask('background', null)
    this.least = this.options.similarity ?? Math.max(USUAL_SIMILARITY, background + (1 - background) * ABOVE_BACKGROUND)
  }

  /** For each text, the held ones that are like it, best first. */
  async *near(texts: readonly string[]): AsyncIterable<[index: number, neighbors: Neighbor[]]> {
    for (let from = 0; from < texts.length; from += TEXTS_AT_ONCE) {
      this.context.progress.stage = `looking for paraphrases, ${plural(this.searched, 'text')} so far`
      const some = texts.slice(from, from + TEXTS_AT_ONCE)
      const found = await this.model!.ask('search', { texts: some, floor: this.least, most: MOST_NEIGHBORS })
      this.searched += some.length
      for (const [i, neighbors] of found.entries()) {
        if (neighbors) yield [from + i, neighbors]
        else this.unread++
      }
    }
  }

  /** For each held text, the earlier ones that are like it, best first. */
  async *nearEarlier(): AsyncIterable<[index: number, neighbors: Neighbor[]]> {
    for (let from = 0; from < this.held; from += TEXTS_AT_ONCE) {
      this.show('looking for paraphrases', from, this.held)
      const to = Math.min(this.held, from + TEXTS_AT_ONCE)
      const found = await this.model!.ask('searchEarlier', { from, to, floor: this.least, most: MOST_NEIGHBORS })
      for (const [i, neighbors] of found.entries()) yield [from + i, neighbors]
    }
  }

  notes(): string[] {
    const embedded = plural(this.held + this.searched - this.unread, 'text')
    return [
      `Paraphrases were looked for in ${embedded}, from a similarity of ${figure(this.least)}.`,
      ...(this.unread > 0
        ? [
            `In a script that the sentence model cannot read, and so compared only by their words: ${plural(this.unread, 'text')}.`,
          ]
        : []),
    ]
  }

  async stop(): Promise<void> {
    const { model } = this
    this.model = undefined
    await model?.stop()
  }

  private show(stage: string, done: number, all: number): void {
    Object.assign(this.context.progress, { stage, done, unit: 'text', share: done / all })
  }
}
