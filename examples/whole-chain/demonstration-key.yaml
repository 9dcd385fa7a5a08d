# A DEMONSTRATION KEY. It is public, so it protects nothing: never encrypt anything of your own for it.
apiVersion: v1
kind: Secret
metadata:
  name: demonstration-key
  namespace: default
stringData:
  key.txt: |
    # demonstration only
    AGE-SECRET-KEY-1FY6M5Z68R7244HTKGUP2SEKWATEKDGC0Y947H8VNMCFQ44NWVZUS6PFDQL
