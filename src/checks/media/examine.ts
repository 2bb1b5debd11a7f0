// Whether a conversation's placeholders agree with its media, and whether those are there.
import type { Entry } from '../../core/entry.js'
import type { RowFault } from '../../core/faults.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import type { Evidence } from '../../core/report.js'
import {
  isNamedLikeMedia,
  MEDIA_KINDS,
  mediaColumns,
  mediaInColumns,
  mediumOfPart,
  type MediaKind,
  type Medium,
} from '../../data/media.js'
import { textOf, type Conversation, type Message } from '../../data/messages.js'
import { MEDIA_COUNT, MEDIA_MISSING, UNPLACED } from './faults.js'
import type { MediaFiles } from './files.js'
import { mayHoldPlaceholder, meantPlaceholders, placeholdersIn } from './placeholders.js'

export interface ExaminedMedia {
  faults: { fault: RowFault; message: undefined; note: string; evidence?: Evidence }[]
  /** The kinds whose placeholders stand for media, or are reported here. They are no control tokens. */
  placed: MediaKind[]
  /** Media whose files could not be looked for. */
  unsought: number
}

/** What a conversation has of one kind. */
interface Holdings {
  kind: MediaKind
  column: Medium[] | undefined
  /** Parts that bring their own medium, and parts that stand for one of the column. */
  inParts: Medium[]
  bareParts: number
  /** Placeholders in the text. */
  tags: number
}

export function examineMedia({ value, row, location }: Entry<Conversation>, files: MediaFiles): ExaminedMedia {
  const examined: ExaminedMedia = { faults: [], placed: [], unsought: 0 }
  const add = (fault: RowFault, note: string, evidence?: Evidence): void =>
    void examined.faults.push({ fault, message: undefined, note, evidence })
  const hasParts = value.messages.some(({ content }) => Array.isArray(content))
  for (const { kind, column = [], inParts, bareParts, tags } of holdingsOf(value)) {
    const wanted = bareParts + tags
    // A column may also repeat the media that the parts bring.
    const agrees = column.length === wanted || (inParts.length > 0 && column.length === wanted + inParts.length)
    if (wanted > 0) examined.placed.push(kind)
    if (!agrees) {
      // TRL and ms-swift put the media before a prompt of plain text. LLaVA and LLaMA-Factory, which take paths, do not.
      const isAsked = row !== undefined && ('prompt' in row || 'question' in row)
      const mayBePlaced = wanted === 0 && !hasParts && (isAsked || column.every(({ paths }) => paths.length === 0))
      add(
        mayBePlaced ? UNPLACED : MEDIA_COUNT,
        `${plural(wanted, 'placeholder')} for ${plural(column.length, NOUNS[kind])}`,
      )
    }
    for (const { paths, isEmpty } of [...column, ...inParts]) {
      if (isEmpty) add(MEDIA_MISSING, `a ${NOUNS[kind]} has neither a file nor data`)
      else if (paths.length > 0 && !files.canFind(location)) examined.unsought++
      else {
        for (const path of paths) {
          const problem = files.problemOf(path, kind, location)
          if (problem)
            add(MEDIA_MISSING, `a ${NOUNS[kind]} ${problem}`, { file: quote(path, { around: path.length - 44 }) })
        }
      }
    }
  }
  return examined
}

const NOUNS: Record<MediaKind, string> = { image: 'picture', audio: 'sound', video: 'video' }

function holdingsOf(conversation: Conversation): Holdings[] {
  const { messages } = conversation
  const columns = mediaColumns(conversation)
  const parts = messages.flatMap(({ content }) =>
    Array.isArray(content) ? content.flatMap((part) => mediumOfPart(part) ?? []) : [],
  )
  const tagged = messages.filter((message) => mayHoldPlaceholder(textOf(message)))
  if (parts.length + tagged.length + Object.keys(columns).length === 0) return []

  const all = MEDIA_KINDS.map((kind): Holdings => {
    const own = parts.filter((part) => part.kind === kind)
    const inParts = own.flatMap(({ medium }) => medium ?? [])
    const [bareParts, tags] = [own.length - inParts.length, countTags(tagged, kind)]
    return { kind, column: mediaInColumns(columns, kind), inParts, bareParts, tags }
  })
  const [images, , videos] = all as [Holdings, Holdings, Holdings]
  // LLaVA writes <image> for a video too.
  const isForVideo = !images.column?.length && videos.column?.length && videos.tags + videos.bareParts === 0
  if (isForVideo) images.column = videos.column!.map(() => ({ paths: [], isEmpty: false })).slice(0, images.tags)
  if (isForVideo && images.tags > 0) videos.tags = images.column!.length

  const whole = tagged.length > 0 ? messages.map(textOf).join('\n') : ''
  for (const held of all) {
    if (held.tags + held.bareParts === 0)
      held.column &&= held.column.filter(({ paths, isEmpty }) => !isEmpty && paths.every(isNamedLikeMedia))
    if (held.column?.length || held.tags === 0) continue
    const asked = tagged.filter(({ role }) => role === 'user').map(textOf)
    held.tags = asked.flatMap((text) => meantPlaceholders(text, held.kind, whole, held.column !== undefined)).length
  }
  return all
}

/** A numbered placeholder, such as `<|image_1|>`, may be written twice. */
function countTags(messages: Message[], kind: MediaKind): number {
  const tags = messages.flatMap((message) => placeholdersIn(textOf(message), kind).map(([tag]) => tag))
  const numbered = tags.filter((tag) => /\d/.test(tag))
  return tags.length - numbered.length + new Set(numbered).size
}
