import type { RowFault } from '../../core/faults.js'

export const MEDIA_COUNT: RowFault = {
  code: 'media-count',
  what: 'whose placeholders and media differ in number',
  cause:
    'A placeholder or a file was lost or doubled. The trainer stops at the row, or the model answers about what it was not shown.',
  fix: 'Write one placeholder, such as <image> or a part {"type": "image"}, for each item of the column.',
}

/** It stands only where other rows have placeholders. */
export const UNPLACED: RowFault = { ...MEDIA_COUNT, what: 'with media and no placeholder, unlike other rows' }

export const MEDIA_MISSING: RowFault = {
  code: 'media-missing',
  what: 'with a picture, a sound or a video that is missing',
  cause:
    'A download failed, or the path starts from another folder. The trainer stops at the row, or puts a blank in its place.',
  fix: 'Fetch the file, or drop the row. If the files are kept elsewhere, name that folder in mediaFolder, or in --media-folder.',
}
