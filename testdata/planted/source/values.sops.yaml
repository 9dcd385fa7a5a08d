decrypted: ENC[AES256_GCM,data:qoa139el+tFWLFl4/gfwd9McP+pyqw==,iv:56GBoZl7OUA4wMuzRJychyLqlzQDqLoyuV42GyEyLXo=,tag:5+XsymwodJ7rAUOJosaQQQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBSTjJDdGVOOEN4dGJpaUFn
            eGxyL2paR0xZZDZDOGU1ejhZMDZUSFBXc2lFCkxhSlNlY3hiaDRQSEY5akhqdGxD
            SUZGeFg5ci9PWVE4YXphM0hFTU91dWMKLS0tIFFBckRiZUZjelRXQ1lHbU16eFBW
            MHRockRyNmlDbER4TGkzYWhuYm5WYkUKYz1svWcXIEqK2OEne5blJnOxX8yKiIL2
            haVlmqGu7OyOLyiV1+rv0P1QAiWlA0qXeFdO8CJ1fyO6wMIJ21njwQ==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1ergcsdn7h862q7zn9vds2t888ne4tttyq39gsm8rk5cl6z0rrdlsdjaufs
    lastmodified: "2026-12-26T09:14:17Z"
    mac: ENC[AES256_GCM,data:bbUtUh9Y9of2RJcnOTvRlSdQbg6aqapfh3OYSGLE/1+kGT6aPe+arU5nLN09zdVAYLcTBOX8ApZQYuguy52Xap5cPjD56WVmSytas8xdFkUitaqTgeRHqAtVIgjHLjRfon0oEcDd+rEEvlmRbe+rI819vuMupFNe4sf1zTFD3ko=,iv:+EyFXtTwOAorahKe20vKIgrU4Wwm/NrEUk2bckkuvEM=,tag:sYSxmfLdc2eLIf8ah0Q1iQ==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
