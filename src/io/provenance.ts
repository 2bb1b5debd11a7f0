// Columns that say which row this is, where it came from or when, and so differ between two copies of one example.
import { namesOfPart, namesWhere } from './column-names.js'

const OWN_ID =
  /^((row|example|sample|doc|document|conv|conversation|chat|dialog|dialogue|message|msg|q|question|prompt|task|record|instance|pair|request|session|thread|trace|unique|custom)_?)?(_?id|u?uid|guid|idx|index)$|^(unnamed: 0|__index_level_0__|)$/
const OTHER_ID = /_(id|idx|u?uid|guid|identifier|hash)$|^(hash|md5|sha\d*|digest)$/
const ADDRESS = /(^|_)(url|uri|link|permalink|href)$|^(file_?(name|path)|dump)$/
const DATE = /(^|_)(date|datetime|time_?stamp|created|updated|added|modified|crawled)($|_)|_at$|^(time|ts)$/
/** These name a part of the example: its picture, its class, or what it replies to. */
const CONTENT_WORD =
  /(^|_)(image|img|photo|picture|video|audio|media|label|class|category|target|answer|output|gold|parent|db|table|context|passage|token|input)s?(_|$)/

const CONTENT_NAMES = namesWhere(({ required, isContent }) => required ?? isContent)
const METADATA = namesOfPart('metadata')
/** An address, a date and time as ISO 8601 has it, or a UUID, and nothing else. */
const FORMS =
  /^(https?:\/\/\S+|\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*|(<?urn:uuid:)?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}>?)$/i
const MEDIA = /\.(jpe?g|png|gif|webp|bmp|tiff?|wav|mp[34]|flac|ogg|webm)($|\?)/i

function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|(?<=\w)[ .-](?=[a-z])/g, '_').toLowerCase()
}

/** `content` is never provenance, and `other` is if its value has that form. */
export type ColumnKind = 'own id' | 'provenance' | 'metadata' | 'content' | 'other'

export function kindOfColumn(column: string): ColumnKind {
  const name = snakeCase(column)
  if (OWN_ID.test(name)) return 'own id'
  if (CONTENT_WORD.test(name)) return 'content'
  if ([OTHER_ID, ADDRESS, DATE].some((kind) => kind.test(name))) return 'provenance'
  if (METADATA.includes(name)) return 'metadata'
  return CONTENT_NAMES.includes(name) ? 'content' : 'other'
}

/** The address of a picture or a recording is the example itself. */
export function isProvenanceCell(kind: ColumnKind, value: unknown): boolean {
  if (typeof value !== 'string')
    return kind === 'provenance' && (typeof value !== 'object' || !value || value instanceof Date)
  return (kind === 'provenance' || (kind === 'other' && FORMS.test(value))) && !MEDIA.test(value.slice(0, 2000))
}
