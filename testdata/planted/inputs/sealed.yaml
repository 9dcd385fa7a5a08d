apiVersion: v1
kind: Secret
metadata:
    name: sealed
stringData:
    values.yaml: ENC[AES256_GCM,data:dVXVAhBeznno0Glc78A02ExRhoV6l2O2TeWjcR+6z34=,iv:XNeqWsgAzAwr2KjtLHU77pRA/k3bhccZhYz8lfNlXgU=,tag:oGfAoQDG83yBtcQGmPnAdQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBqTUwyb0UvWWUzSWNicjNp
            QXdqZ2o3dDl5disrNzY3a21WL1lsQ1Ura2tJClZKd0lia08xMVhFODZ1STBEN1JN
            UlMrWmtQU1UzYWFwVGhCR2U1VU01MEEKLS0tIDluYjhIN3JLUnZmOXN0a2p2Yy9u
            dGhTTWRodWw4OHpQUGc2bEFKK1hyS3MKsFMuut63HzcatzhI7vJtc3bCl4TQUi8o
            OtQfklQo1kut5gT7Lf4dUN3vvTfUSRf26L17EJPiXblmZRsNUerZzg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ergcsdn7h862q7zn9vds2t888ne4tttyq39gsm8rk5cl6z0rrdlsdjaufs
    encrypted_regex: ^stringData$
    lastmodified: "2026-12-26T09:14:18Z"
    mac: ENC[AES256_GCM,data:o5O4LtbqTM1j0KYh9HxD4szKUV8m4DRwRpXGEJshiCZM8PWZQ/VuxAGJ5gMQWA+OXlYsPWR7yLNbkMDdgzZqJhRKLK31zsTkSlhSoQvYNzllCYUtl2J/2wo/jzDA5bCO019Y+MEoDrcbt9BIOHF0dmw1xI4az2Pq+iqBqKNAAv0=,iv:CvdAzuO03TdYZ5+6kTlHhLiAc6+wMEbR4Gnrn0Vuz2w=,tag:unY4FWVWm1vBfsuMYHFXoA==,type:str]
    version: 3.13.1
