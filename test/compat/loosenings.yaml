# Reviewed changes to the patterns and CEL rules of released fields. Add an entry only if every
# resource that the release accepts is still accepted. One entry covers all fields with that change.
#
# - released: '^[a-z]+$'    # the released pattern or rule; leave it out for a further rule
#   current: '^[a-z0-9]+$'  # its exact text now
#   why: Quay allows digits, and the new class contains the old one.
