import { isUtf8 } from 'node:buffer'
import { refuseLfsPointer, refuseWebPage } from '../../io/detect.js'
import type { Role } from '../special.js'
import { readRules, type Rules } from './charsmap.js'
import { refusal } from './conversion.js'
import { GET_AGAIN, type ModelFile } from './folder.js'
import { Damage, Message } from './protobuf.js'

const PIECE_TYPES = ['normal', 'unknown', 'control', 'user', 'unused', 'byte'] as const
const MODEL_TYPES = ['unigram', 'bpe', 'word', 'char'] as const

export interface Piece {
  id: number
  text: string
  score: number
  type: (typeof PIECE_TYPES)[number]
}

/** The parts of `sentencepiece_model.proto` that bear on encoding and decoding. */
export interface SentencePieceModel {
  type: (typeof MODEL_TYPES)[number]
  pieces: Piece[]
  special: Partial<Record<Role, number>>
  unknownSurface: string
  byteFallback: boolean
  whitespaceAsSuffix: boolean
  addDummyPrefix: boolean
  removeExtraWhitespaces: boolean
  escapeWhitespaces: boolean
  denormalizes: boolean
  charsmap: { bytes: Buffer; rules: Rules } | undefined
}

export function readSentencePieceModel(file: ModelFile): SentencePieceModel {
  if (file.bytes.length === 0) throw refusal(file, 'This file is empty.', GET_AGAIN)
  const head = file.bytes.toString('latin1', 0, 1000)
  refuseLfsPointer(file.name, head)
  refuseWebPage(file.name, head)
  try {
    return parse(new Message(file.bytes))
  } catch (error) {
    if (!(error instanceof Damage)) throw error
    throw refusal(file, `This SentencePiece model is cut off or damaged: ${error.message}.`, GET_AGAIN)
  }
}

function parse(model: Message): SentencePieceModel {
  const [trainer, normalizer] = [model.message(2), model.message(3)]
  // They follow the pieces, so a file that is cut between two pieces lacks them.
  if (!trainer || !normalizer) throw new Damage('its settings are missing')
  const type = MODEL_TYPES[(trainer.number(3) ?? 1) - 1]
  if (!type) throw new Damage('its model type is unknown')

  const pieces = model.repeated(1).map((bytes, id) => parsePiece(new Message(bytes), id))
  const ofType = (wanted: Piece['type']): Piece[] => pieces.filter((piece) => piece.type === wanted)
  const byteFallback = Boolean(trainer.number(35))
  if (new Set(pieces.map(({ text }) => text)).size < pieces.length) throw new Damage('a piece is in it twice')
  if (ofType('unknown').length !== 1) throw new Damage('it does not have exactly one unknown piece')
  if (ofType('byte').filter(({ text }) => /^<0x[\dA-F]{2}>$/.test(text)).length !== (byteFallback ? 256 : 0))
    throw new Damage('its byte pieces do not agree with byte_fallback')

  const control = (field: number, usual: string): number | undefined =>
    ofType('control').find(({ text }) => text === (trainer.bytes(field)?.toString() ?? usual))?.id
  const charsmap = normalizer.bytes(2)
  return {
    type,
    pieces,
    special: {
      unk: ofType('unknown')[0]!.id,
      bos: control(46, '<s>'),
      eos: control(47, '</s>'),
      pad: control(48, '<pad>'),
    },
    unknownSurface: trainer.bytes(44)?.toString() ?? ' \u2047 ',
    byteFallback,
    whitespaceAsSuffix: Boolean(trainer.number(24)),
    addDummyPrefix: normalizer.number(3) !== 0,
    removeExtraWhitespaces: normalizer.number(4) !== 0,
    escapeWhitespaces: normalizer.number(5) !== 0,
    denormalizes: Boolean(model.message(5)?.bytes(2)?.length),
    charsmap: charsmap?.length ? { bytes: charsmap, rules: readRules(charsmap) } : undefined,
  }
}

function parsePiece(piece: Message, id: number): Piece {
  const [bytes, score, type] = [piece.bytes(1), piece.number(2) ?? 0, PIECE_TYPES[(piece.number(3) ?? 1) - 1]]
  if (!bytes?.length || !isUtf8(bytes) || !Number.isFinite(score) || !type) throw new Damage(`piece ${id} is not valid`)
  return { id, text: bytes.toString(), score, type }
}
