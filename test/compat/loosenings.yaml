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
  current: '!has(self.method) || !has(self.value) || (self.method.lowerAscii() == ''date'') == (type(self.value) == string && [''d'',''w'',''h'',''m'',''s'',''y'',''D'',''W'',''H'',''M'',''S'',''Y'',''k'',''r'',''n'',''e'',''c''].exists(u, self.value.endsWith(u)))'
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

- released: 'self.method in [''webhook'',''slack''] ? has(self.url) != has(self.urlSecretRef) : !has(self.url) && !has(self.urlSecretRef)'
  current: 'self.method.lowerAscii() in [''webhook'',''slack''] ? has(self.url) != has(self.urlSecretRef) : !has(self.url) && !has(self.urlSecretRef)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: '(self.method == ''email'') == has(self.email)'
  current: '(self.method.lowerAscii() == ''email'') == has(self.email)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: '(self.method == ''quay_notification'') == has(self.target)'
  current: '(self.method.lowerAscii() == ''quay_notification'') == has(self.target)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: 'self.method == ''webhook'' || !has(self.template)'
  current: 'self.method.lowerAscii() == ''webhook'' || !has(self.template)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: '(self.event == ''repo_image_expiry'') == has(self.days)'
  current: '(self.event.lowerAscii() == ''repo_image_expiry'') == has(self.days)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: 'self.event == ''vulnerability_found'' || !has(self.level)'
  current: 'self.event.lowerAscii() == ''vulnerability_found'' || !has(self.level)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: 'self.event.startsWith(''build_'') || !has(self.refRegex)'
  current: 'self.event.lowerAscii().startsWith(''build_'') || !has(self.refRegex)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: 'self.method == ''email'' || !has(self.email)'
  current: 'self.method.lowerAscii() == ''email'' || !has(self.email)'
  why: It ignores case, and the released enum had one spelling of each value.

- released: '!has(self.method) || !has(self.value) || (self.method == ''date'') == (type(self.value) == string && [''d'',''w'',''h'',''m'',''s'',''y'',''D'',''W'',''H'',''M'',''S'',''Y'',''k'',''r'',''n'',''e'',''c''].exists(u, self.value.endsWith(u)))'
  current: '!has(self.method) || !has(self.value) || (self.method.lowerAscii() == ''date'') == (type(self.value) == string && [''d'',''w'',''h'',''m'',''s'',''y'',''D'',''W'',''H'',''M'',''S'',''Y'',''k'',''r'',''n'',''e'',''c''].exists(u, self.value.endsWith(u)))'
  why: It ignores case, and the released enum had one spelling of each value.

- released: '!has(self.mirror) || ((!has(self.repoState) || self.repoState == ''MIRROR'') && (!has(self.repo_state) || self.repo_state == ''MIRROR''))'
  current: '!has(self.mirror) || ((!has(self.repoState) || self.repoState.lowerAscii() == ''mirror'') && (!has(self.repo_state) || self.repo_state.lowerAscii() == ''mirror''))'
  why: It ignores case, and the released enum had one spelling of each value.

- current: 'type(self) in [string] || self >= 0 && self <= 1000000'
  why: These are the released minimum and maximum.

- released: '^([0-5]|[Cc]ritical|[Hh]igh|[Mm]edium|[Ll]ow|[Nn]egligible|[Uu]nknown)$'
  current: '^([0-5]|[Cc]ritical|[Hh]igh|[Mm]edium|[Ll]ow|[Nn]egligible|[Uu]nknown|CRITICAL|HIGH|MEDIUM|LOW|NEGLIGIBLE|UNKNOWN)$'
  why: Each released spelling is kept.
