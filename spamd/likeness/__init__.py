"""Every notion of "the same message", side by side.

| Notion    | Two messages are the same in          | It is for                                   | Stored |
|-----------|---------------------------------------|---------------------------------------------|--------|
| identity  | all that no relay or mailbox changes  | one lesson per teacher; import's duplicates | yes    |
| rewritten | sender, and most of the text          | an attached message that was altered        | no     |
| sketch    | some fields or stretches of text      | the candidates for a report or a reply      | yes    |
| signature | most of the text, apart from digits   | near copies, among which true ones are      | yes    |
| copy_key  | sender's domain, links, kinds of file | keeping clones out of those near copies     | yes    |
| gist      | Subject and a very short text         | keeping copies out of held-out mail         | no     |

What is stored is part of the database format, and so is `letters`, the form in which all compare text.
`near_copies` is an index of signatures, and `overlap` says how much of one text is in another.
`fingerprint`, which is stored with a signature in it, tells true copies among near ones.
`pieces` shares out a body and its files between the signature and the copy key.
"""
