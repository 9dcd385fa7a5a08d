package shop

#Options: {
	port: *80 | int & >0 & <65536
	type: *"ClusterIP" | "LoadBalancer"
}

values: [string]: #Options

list: {
	apiVersion: "v1"
	kind:       "List"
	items: [for app, options in values {
		apiVersion: "v1"
		kind:       "Service"
		metadata: name: "shop-\(app)"
		spec: {
			type: options.type
			ports: [{port: options.port}]
		}
	}]
}
