import { NO_CONFIG } from '../config.js'
import { define, template, type Conversion, type Mark } from '../conversion.js'
import type { ModelFile, ModelFolder } from '../folder.js'
import type { Placed } from '../special-tokens.js'
import type { TokenizerFile } from '../tokenizer-json.js'
import { PREFIX, readHeader, type GgufHeader } from './header.js'
import { HEADER_BYTES, MAGIC, Metadata } from './metadata.js'
import { modelOf } from './models.js'

export interface Gguf extends GgufHeader {
  /** The same tokens and merges, without the liberties that llama.cpp takes with any file, if we can reproduce them. */
  asMeant(): TokenizerFile | undefined
}

/** The start of the file that a source names, if that is a GGUF. Ollama keeps its models without an ending. */
export async function findGguf(folder: ModelFolder): Promise<ModelFile | undefined> {
  const { named, sought: isLocal } = folder
  if (named === undefined) return undefined
  const isGguf =
    /\.gguf$/i.test(named) || (isLocal && (await folder.read(named, MAGIC.length))?.bytes.toString() === MAGIC)
  return isGguf ? folder.read(named, HEADER_BYTES) : undefined
}

/** It follows llama.cpp with `parse_special`, as its server tokenizes a prompt. */
export function fromGguf(start: ModelFile): Conversion & { read: ModelFile[] } {
  const metadata = new Metadata(start)
  const header = readHeader(metadata)
  const { model, tokens, special } = header
  const { parts, original, addsBos = false } = modelOf(metadata, header)
  const mark = (id: number | undefined): Mark | undefined =>
    id === undefined ? undefined : { content: tokens[id]!, id }
  const hasBos = model === 'gemma4' || (metadata.flag(`${PREFIX}add_bos_token`) ?? addsBos)
  const hasEos = metadata.flag(`${PREFIX}add_eos_token`) ?? false
  // Where a BPE names no BOS, llama.cpp adds this id all the same.
  const bos = special.bos ?? (hasBos ? 11 : undefined)
  const whole = {
    ...parts,
    post_processor: template(mark(hasBos ? bos : undefined), mark(hasEos ? special.eos : undefined)),
  }
  const named = { name: start.name }
  const modelName = metadata.text('general.name') ?? ''
  const stated = (): Placed[] => addedTokens({ ...header, byName: { control: [], shown: [], stops: [] } }, modelName)
  return {
    file: define(named, whole, addedTokens(header, modelName)),
    config: NO_CONFIG,
    special: { ...special, bos },
    gguf: { ...header, asMeant: () => define(named, { ...whole, ...original }, stated()) },
    read: [{ ...named, bytes: metadata.digest() }],
  }
}

/** The tokens that llama.cpp finds whole in a text. */
export function addedTokens({ tokens, kinds, byName, pre }: GgufHeader, modelName = ''): Placed[] {
  const strippedBefore = /^jina-v2-(de|es|code)$/.test(pre ?? '')
    ? '<mask>'
    : /modern-bert/i.test(modelName) && '[MASK]'
  const isPhi3 = /phi-?3/i.test(modelName)
  const [control, shown] = [new Set(byName.control), new Set(byName.shown)]
  const added: Placed[] = []
  for (const [id, content] of tokens.entries()) {
    const special = !shown.has(id) && (control.has(id) || kinds[id] === 'control' || kinds[id] === 'unknown')
    if (!special && !shown.has(id) && kinds[id] !== 'user-defined') continue
    const rstrip = isPhi3 && !['<unk>', '<s>', '<|endoftext|>'].includes(content)
    added.push({ id, content, special, normalized: false, lstrip: content === strippedBefore, rstrip })
  }
  return added
}
