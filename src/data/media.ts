// The pictures, sounds and videos of a conversation: those in its columns, and those in its parts.
import { isRecord } from '../core/values.js'
import type { Row } from '../io/columns.js'
import { unpack } from '../io/text/cells.js'
import { isEmptyCell } from './conversations/cells.js'

export const MEDIA_KINDS = ['image', 'audio', 'video'] as const
export type MediaKind = (typeof MEDIA_KINDS)[number]

/** One picture, sound or video. */
export interface Medium {
  /** The files that it is read from: one, or a video's frames. None if it is in the row itself, or has a URL. */
  paths: string[]
  /** It names no file and holds no data. */
  isEmpty: boolean
}

const COLUMN = /^(image|audio|video)(?:s|_(?:path|file|url)s?)?$/i
const PART_TYPE = /^(?:input_)?(image|audio|video)(?:_url)?$/
const PICTURE = /\.(png|jpe?g|gif|webp|bmp|tiff?|avif|heic|jfif|ppm|svg|dcm)$/i
const RECORDING = /\.(wav|mp3|flac|ogg|opus|m4a|aac|mp4|avi|mov|mkv|webm|mpe?g)$/i
const ADDRESS = /^(?!file:)[a-z][\w+.-]+:\/\//i
const BASE64 = /^[\w+/=\r\n-]{300}/

/** The columns of a row that may hold media. */
export function mediaColumns(row: Row): Row {
  return Object.fromEntries(Object.entries(row).filter(([name]) => COLUMN.test(name)))
}

/** Undefined where no column of this kind is filled in, not even with an empty list. */
export function mediaInColumns(columns: Row, kind: MediaKind): Medium[] | undefined {
  const filled = Object.entries(columns)
    .filter(([name, cell]) => name.toLowerCase().startsWith(kind) && !isEmptyCell(cell))
    // Beside `images` or `image`, a path or an address only says where they came from.
    .sort(([a], [b]) => Number(a.includes('_')) - Number(b.includes('_')) || b.length - a.length)
  if (filled.length === 0) return undefined
  const lists = filled.map(([, cell]) => itemsOf(unpack(cell), kind))
  return (lists.find((items) => items.length > 0) ?? []).map(readMedium)
}

function itemsOf(cell: unknown, kind: MediaKind): unknown[] {
  // MiniCPM-V lists its pictures under their placeholders.
  if (isRecord(cell) && Object.keys(cell)[0]?.startsWith('<')) return Object.values(cell).filter((each) => each != null)
  if (!Array.isArray(cell)) return [cell]
  const isFrame = (each: unknown): boolean => typeof each === 'string' && PICTURE.test(each) && !/\.gif$/i.test(each)
  const isOne = typeof cell[0] === 'number' || (kind === 'video' && cell.length > 0 && cell.every(isFrame))
  return isOne ? [cell] : cell
}

/** The kind of a part, and its medium. A part without one is a placeholder. */
export function mediumOfPart(part: unknown): { kind: MediaKind; medium?: Medium } | undefined {
  const kind = isRecord(part) ? (PART_TYPE.exec(part.type as string)?.[1] as MediaKind | undefined) : undefined
  if (!kind) return undefined
  const fields = part as Row
  const keys = [kind, `${kind}_url`, `input_${kind}`, 'url', 'path', 'base64', 'bytes', 'data']
  const source = keys.map((key) => fields[key]).find((each) => each != null)
  if (source !== undefined) return { kind, medium: readMedium(source) }
  return { kind, medium: fields.file_id == null ? undefined : HELD }
}

const HELD: Medium = { paths: [], isEmpty: false }
const EMPTY: Medium = { paths: [], isEmpty: true }

function readMedium(source: unknown): Medium {
  if (typeof source === 'string') {
    if (source.trim() === '' || /^data:[^,]{0,100},$/.test(source)) return EMPTY
    const isHeld = source.startsWith('data:') || ADDRESS.test(source) || (BASE64.test(source) && !source.includes('.'))
    return isHeld ? HELD : { paths: [source], isEmpty: false }
  }
  if (ArrayBuffer.isView(source)) return source.byteLength === 0 ? EMPTY : HELD
  if (Array.isArray(source)) {
    if (typeof source[0] === 'number') return HELD
    const frames = source.map(readMedium)
    return {
      paths: frames.flatMap(({ paths }) => paths),
      isEmpty: frames.length === 0 || frames.some(({ isEmpty }) => isEmpty),
    }
  }
  if (!isRecord(source)) return isEmptyCell(source) ? EMPTY : HELD
  // In a row of the Hub, the path beside the bytes is only the name that the file once had.
  const held = source.bytes ?? source.array ?? source.data
  if (held != null) return (held as { length?: number }).length === 0 ? EMPTY : HELD
  const named = source.path ?? source.url ?? source.src
  if (named != null) return readMedium(named)
  return Object.values(source).every((each) => each == null) ? EMPTY : HELD
}

/** A column called `image` may also name a container's. */
export function isNamedLikeMedia(path: string): boolean {
  return PICTURE.test(path) || RECORDING.test(path)
}
