/** How the vectors of a text's tokens become one. */
export const POOLINGS = ['mean', 'cls', 'max', 'lasttoken'] as const
export type Pooling = (typeof POOLINGS)[number]

export interface SentenceFiles {
  /** With `config.json` and the tokenizer. */
  folder: string
  /** The .onnx file, in that folder or one below it. */
  file: string
  pooling: Pooling
  maxTokens: number | undefined
}

export interface Neighbor {
  /** Among the texts that are held, in the order in which they came. */
  index: number
  /** The cosine. */
  similarity: number
}

export interface Search {
  /** The least similarity. */
  floor: number
  /** The most neighbours of one text. */
  most: number
}

export interface SentenceCalls {
  isInstalled(request: null): boolean
  load(files: SentenceFiles): void
  /** Embeds texts and keeps their vectors. Gives how many of them the model cannot read. */
  hold(texts: string[]): number
  /** How alike unrelated texts are, for this model and among those that are held. */
  background(request: null): number
  /** For each text: the held ones that are like it, best first; or null if the model cannot read it. */
  search(request: Search & { texts: string[] }): (Neighbor[] | null)[]
  /** The same for some held texts, among those before each. */
  searchEarlier(request: Search & { from: number; to: number }): Neighbor[][]
}
