# Reviewed changes to the patterns and CEL rules of released fields. Add an entry only if every
# resource that the release accepts is still accepted. One entry covers all fields with that change.
# Give a pattern without the advice at its start.
#
# - released: '^[a-z]+$'    # the released pattern or rule; leave it out for a further rule
#   current: '^[a-z0-9]+$'  # its exact text now
#   why: Quay allows digits, and the new class contains the old one.

- released: '^ *(0 *|([0-9]+ *[smhdwy] *)+)$'
  current: '^ *([0-9]+ *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?) *)+)$'
  why: Any number may stand alone, as 0 could, and each released unit is still one.

- released: '^ *[0-9]+(\.[0-9]+)? *([kKMGTP]i?)?B? *$'
  current: '^ *[0-9]+(\.[0-9]+)? *([kKMGTPbB]|[kKmMgGtTpP]([iI]|[iI]?[bB]))? *$'
  why: The released units are B, a prefix, and a prefix with i, B or iB. All are kept, and more may be in lower case.

- released: '^ *[1-9][0-9]{0,8} *[smhdwy]?$'
  current: '^ *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?$'
  why: Each released unit is still one.

- released: '^( *[1-9][0-9]{0,8} *[smhdwy]?)?$'
  current: '^( *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$'
  why: Each released unit is still one.

- released: '!has(self.method) || !has(self.value) || (self.method == ''date'') == (type(self.value) == string && [''s'',''m'',''h'',''d'',''w'',''y''].exists(u, self.value.endsWith(u)))'
  current: '!has(self.method) || !has(self.value) || (self.method == ''date'') == (type(self.value) == string && [''d'',''w'',''h'',''m'',''s'',''y'',''D'',''W'',''H'',''M'',''S'',''Y'',''k'',''r'',''n'',''e'',''c''].exists(u, self.value.endsWith(u)))'
  why: The further letters end the new units, or are refused by the pattern. The released pattern let no value end in them.

- current: 'type(self) in [string] || self >= 0'
  why: The period was a string, and every string passes.

- current: 'type(self) in [string] || self <= 0 || self >= 3600'
  why: The period was a string, and every string passes.

- current: 'type(self) in [string] || self >= 1000000'
  why: The size was a string, and every string passes.

- current: 'type(self) in [string] || self >= 1 && self <= 100'
  why: These are the released minimum and maximum.

- current: 'type(self) in [string] || self >= 0 && self <= 5'
  why: These are the released minimum and maximum.

- current: 'type(self) in [string] || self >= 1 && self <= 36500'
  why: These are the released minimum and maximum.

- released: '^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$'
  current: '^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|([A-Za-z0-9._@''-]|[^\x00-\x7f])+)$'
  why: A robot is spelt as before, and a user may have the further characters of a directory's names.

- released: '^([a-z0-9]+([._-][a-z0-9]+)*)?$'
  current: '^((user/)?([A-Za-z0-9._@''-]|[^\x00-\x7f])+)?$'
  why: The new class contains the old characters, and the creator may still be empty.

- released: '^[a-z0-9]+([._-][a-z0-9]+)*$'
  current: '^([A-Za-z0-9._@''-]|[^\x00-\x7f])+$'
  why: The new class contains the old characters.

- released: '^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'
  current: '^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$'
  why: A service account is spelt as before, or is "*".

- released: '^([A-Za-z0-9._@''-]|[^\x00-\x7f])*$'
  current: '^((user/)?([A-Za-z0-9._@''-]|[^\x00-\x7f])+)?$'
  why: A creator is spelt as before, or may begin with "user/".

- released: '^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|([A-Za-z0-9._@''-]|[^\x00-\x7f])+)$'
  current: '^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|(user/)?([A-Za-z0-9._@''-]|[^\x00-\x7f])+)$'
  why: A member is spelt as before, or may begin with "user/".

- released: '^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$'
  current: '^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|(user/)?([A-Za-z0-9._@''-]|[^\x00-\x7f])+)$'
  why: A robot is spelt as before, and a user may have the further characters of a directory's names, and begin with "user/".
