// The program that runs a sentence model in a process of its own. Nothing else loads transformers.js.
import { basename, dirname, relative } from 'node:path'
import { findPeer, type Answers } from './hosting.js'
import type { Neighbor, Pooling, Search, SentenceCalls, SentenceFiles } from './sentence-protocol.js'

interface Tensor<Data = Float32Array> {
  data: Data
  dims: number[]
}

type Encoded = Record<'input_ids' | 'attention_mask', Tensor<BigInt64Array>>

interface Tokenizer {
  (texts: string[], options: object): Encoded
  unk_token_id?: number
}

type Model = (inputs: Encoded) => Promise<Record<string, Tensor | undefined>>

/** The little that is used of transformers.js, whose own types are absent where it is not installed. */
interface Transformers {
  AutoTokenizer: { from_pretrained(folder: string, options: object): Promise<Tokenizer> }
  AutoModel: { from_pretrained(folder: string, options: object): Promise<Model> }
  Tensor: new (type: 'float32', data: Float32Array, dims: number[]) => Tensor
  matmul: (a: Tensor, b: Tensor) => Promise<Tensor>
}

const BATCH = 16
/** So many held vectors are multiplied at once. */
const BLOCK = 2048
const SAMPLE = { least: 20, most: 64 }
/** Threads that spin while they wait make it many times slower beside other tests. */
const NO_SPINNING = { extra: { session: { intra_op: { allow_spinning: '0' } } } }
const UNRELATED = [
  'What is the boiling point of water at sea level?',
  'The committee postponed its vote until the spring.',
  'She tuned the violin before the concert began.',
  'Write a function that reverses a linked list.',
  'Our hotel room had a view of the harbour.',
]

const transformers = findPeer('@huggingface/transformers') as Transformers | undefined
let files: SentenceFiles
let tokenizer: Tokenizer
let model: Model
let width = 0
let held = 0
/** Each has a column for each vector. That of a text which the model cannot read stays 0, and so is like no other. */
const blocks: Float32Array[] = []

/** A model for English spells other scripts letter by letter, or as its unknown token, and finds all such texts alike. */
function canRead(text: string, ids: BigInt64Array): boolean {
  const unknown = ids.filter((id) => Number(id) === tokenizer.unk_token_id).length
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0
  const spelled = count(/(?![\p{sc=Latin}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])\p{L}/gu)
  const isSpelledOut = spelled > count(/\p{L}/gu) / 2 && ids.length - 2 > 0.85 * count(/[^\s\p{M}]/gu)
  return unknown <= 0.15 * ids.length && !isSpelledOut
}

function pool(tokens: Float32Array[], pooling: Pooling): Float32Array {
  if (pooling === 'cls' || pooling === 'lasttoken') return tokens.at(pooling === 'cls' ? 0 : -1)!
  // A sum has the direction of the mean.
  const pooled = tokens[0]!.slice()
  for (const token of tokens.slice(1))
    for (let i = 0; i < width; i++)
      pooled[i] = pooling === 'max' ? Math.max(pooled[i]!, token[i]!) : pooled[i]! + token[i]!
  return pooled
}

function dot(a: Float32Array, b: Float32Array): number {
  return a.reduce((sum, value, i) => sum + value * b[i]!, 0)
}

async function embedBatch(texts: string[]): Promise<(Float32Array | undefined)[]> {
  const inputs = tokenizer(texts, { padding: true, truncation: true, max_length: files.maxTokens })
  const outputs = await model(inputs)
  const output = outputs.sentence_embedding ?? outputs.last_hidden_state ?? outputs.token_embeddings
  if (!output) throw new Error(`It gives no embeddings, only ${Object.keys(outputs).join(', ')}.`)
  width = output.dims.at(-1)!
  const length = inputs.input_ids.dims[1]!
  const vectorAt = (index: number): Float32Array => output.data.subarray(index * width, (index + 1) * width)
  return texts.map((text, row) => {
    const places = Array.from({ length }, (_, i) => row * length + i).filter((at) => inputs.attention_mask.data[at])
    const ids = BigInt64Array.from(places, (at) => inputs.input_ids.data[at]!)
    if (!canRead(text, ids)) return undefined
    const vector = output.dims.length === 2 ? vectorAt(row) : pool(places.map(vectorAt), files.pooling)
    const norm = Math.sqrt(dot(vector, vector))
    if (Number.isNaN(norm)) throw new Error('Its embeddings are not numbers.')
    return vector.map((value) => value / (norm || 1))
  })
}

/** Texts of about one length share a batch, which saves padding. */
async function embed(texts: string[]): Promise<(Float32Array | undefined)[]> {
  const order = [...texts.keys()].sort((a, b) => texts[a]!.length - texts[b]!.length)
  const vectors: (Float32Array | undefined)[] = []
  for (let start = 0; start < order.length; start += BATCH) {
    const batch = order.slice(start, start + BATCH)
    const made = await embedBatch(batch.map((index) => texts[index]!))
    batch.forEach((index, i) => (vectors[index] = made[i]))
  }
  return vectors
}

function heldVector(index: number): Float32Array {
  const block = blocks[Math.floor(index / BLOCK)]!
  return Float32Array.from({ length: width }, (_, i) => block[i * BLOCK + (index % BLOCK)]!)
}

/** `before` gives, for each vector, how many of the held ones to look at. It does not fall. */
async function neighborsOf(
  vectors: (Float32Array | undefined)[],
  { floor, most }: Search,
  before: (row: number) => number,
): Promise<Neighbor[][]> {
  const { Tensor, matmul } = transformers!
  const asked = new Tensor('float32', new Float32Array(vectors.length * width), [vectors.length, width])
  vectors.forEach((vector, row) => vector && asked.data.set(vector, row * width))
  const found = vectors.map((): Neighbor[] => [])
  for (let start = 0; start < before(vectors.length - 1); start += BLOCK) {
    const { data } = await matmul(asked, new Tensor('float32', blocks[start / BLOCK]!, [width, BLOCK]))
    found.forEach((neighbors, row) => {
      const least = neighbors[most - 1]?.similarity ?? floor
      for (let i = 0, end = Math.min(BLOCK, before(row) - start); i < end; i++)
        if (data[row * BLOCK + i]! > least) neighbors.push({ index: start + i, similarity: data[row * BLOCK + i]! })
      neighbors.sort((a, b) => b.similarity - a.similarity).splice(most)
    })
  }
  return found
}

/** Of the similarities of all pairs, the one that a quarter are under. */
function lowerQuartile(vectors: Float32Array[]): number {
  const all = vectors.flatMap((one, i) => vectors.slice(0, i).map((other) => dot(one, other))).sort((a, b) => a - b)
  return all[all.length >> 2] ?? 0
}

const calls: Answers<SentenceCalls> = {
  isInstalled: () => transformers !== undefined,

  async load(given) {
    const { folder, file } = (files = given)
    const local = { local_files_only: true }
    tokenizer = await transformers!.AutoTokenizer.from_pretrained(folder, local)
    // With fp32 it adds no ending to the file's name, whatever precision the file has.
    const named = {
      subfolder: relative(folder, dirname(file)),
      model_file_name: basename(file, '.onnx'),
      dtype: 'fp32',
    }
    model = await transformers!.AutoModel.from_pretrained(folder, { ...local, ...named, session_options: NO_SPINNING })
    await embed(UNRELATED)
  },

  async hold(texts) {
    const vectors = await embed(texts)
    for (const vector of vectors) {
      const block = (blocks[Math.floor(held / BLOCK)] ??= new Float32Array(width * BLOCK))
      const column = held++ % BLOCK
      vector?.forEach((value, i) => (block[i * BLOCK + column] = value))
    }
    return vectors.filter((vector) => !vector).length
  },

  async background() {
    const length = Math.min(held, SAMPLE.most)
    const spread = Array.from({ length }, (_, i) => heldVector(Math.floor((i * held) / length)))
    const sample = spread.filter((vector) => vector.some(Boolean))
    const unrelated = (await embed(UNRELATED)).filter((vector) => vector !== undefined)
    return Math.max(lowerQuartile(unrelated), sample.length < SAMPLE.least ? 0 : lowerQuartile(sample))
  },

  async search({ texts, ...limits }) {
    const vectors = await embed(texts)
    return (await neighborsOf(vectors, limits, () => held)).map((neighbors, row) => (vectors[row] ? neighbors : null))
  },

  searchEarlier({ from, to, ...limits }) {
    const vectors = Array.from({ length: to - from }, (_, row) => heldVector(from + row))
    return neighborsOf(vectors, limits, (row) => from + row)
  },
}

export const { isInstalled, load, hold, background, search, searchEarlier } = calls
