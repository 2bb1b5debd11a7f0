import { createHash } from 'node:crypto'
import type { HubRevision } from '../core/context.js'
import { partsOf, type LoadedTokenizer } from './tokenizer.js'

/** Where a tokenizer came from. One that was given as an object has no origin that we can state. */
export interface Origin {
  source?: string
  hub?: HubRevision
  /** Of the vocabulary's file or, where there are two, of both one after the other. */
  sha256?: string
}

export function originOf(tokenizer: LoadedTokenizer): Origin {
  const { files } = partsOf(tokenizer)
  if (!files) return {}
  const sha256 = files.read.reduce((hash, { bytes }) => hash.update(bytes), createHash('sha256')).digest('hex')
  return { source: files.folder.source, hub: files.folder.revision(), sha256 }
}
